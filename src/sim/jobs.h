/* A config stands for one job for each replica of each value of its sweep. Job j is replica
 * j modulo `replicas`, of value j / replicas. */
#ifndef MD_SIM_JOBS_H
#define MD_SIM_JOBS_H

#include "config/config.h"

typedef struct {
    int replicas, values; /* 1 value with no sweep */
} md_jobs;

md_status md_jobs_count(const md_config *config, md_jobs *jobs, md_error *error);

/* Puts the job's value into the config, and reads its settings, with the replica's seed. Destroy
 * the settings after a failure too. */
md_status md_jobs_read(md_config *config, int job, md_settings *settings, md_error *error);

/* The same for the options' job, with the checks that need no atoms. One config serves for every
 * job in turn. */
md_status md_jobs_check_keys(md_config *config, md_jobs jobs, const md_options *options,
                             md_settings *settings, md_error *error);

/* Makes <stem>.<job><extension> of a path, for a job above 0. */
md_status md_jobs_number_path(char **path, int job, md_error *error);

#endif
