/* Averages results over replicas, and collects them over the values of a sweep. */
#ifndef MD_JOBS_AVERAGE_H
#define MD_JOBS_AVERAGE_H

#include "model/results.h"
#include "model/settings.h"

/* The mean over `count` replicas, of which those that failed are empty. A number gets an error from
 * their scatter, and <name>_replicas with each one's value. Follows the order of the stages. */
md_status md_average_replicas(const md_results *replicas, int count, const md_settings *settings,
                              md_results *averaged, md_error *error);

/* For each number, a series over the `count` values of a sweep. The few that make its table are
 * headlines. */
md_status md_average_sweep(const md_results *values, int count, md_results *sweep, md_error *error);

#endif
