/* The rules between a stage's keys, and their defaults. */
#ifndef MD_STAGE_KEYS_H
#define MD_STAGE_KEYS_H

#include "config/config.h"

/* Checks all that needs no structure, and sets the most steps that the stages can take. */
md_status md_stages_resolve(md_settings *settings, const md_config *config, int64_t *total_steps,
                            md_error *error);

#endif
