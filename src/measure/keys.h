/* The keys of a stage's `measure` group, with their defaults and checks. */
#ifndef MD_MEASURE_KEYS_H
#define MD_MEASURE_KEYS_H

#include "config/config.h"

extern const md_key md_measure_keys[];

md_status md_measure_resolve_keys(md_config_group section, const md_settings *settings,
                                  md_measure_settings *measure, md_error *error);

#endif
