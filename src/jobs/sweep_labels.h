/* Describes what a sweep varies, for its table and its output. */
#ifndef MD_JOBS_SWEEP_LABELS_H
#define MD_JOBS_SWEEP_LABELS_H

#include "config/config.h"
#include "model/results.h"

/* Adds "key", and the sweep's `count` "values": numbers if they all are, and otherwise a line of
 * text for each. With several axes, commas join those of all axes, and "axis_1_key",
 * "axis_1_values" and so on follow. */
md_status md_sweep_label(const md_config *config, int count, md_results *labels, md_error *error);

#endif
