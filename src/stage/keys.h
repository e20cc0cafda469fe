/* The keys of a stage, with their defaults and the checks that involve several of them. */
#ifndef MD_STAGE_KEYS_H
#define MD_STAGE_KEYS_H

#include "config/config.h"

extern const md_key md_stage_keys[];

/* Checks all that needs no structure, and sets the most steps that the stages can take. */
md_status md_stages_resolve(md_settings *settings, const md_config *config, int64_t *total_steps,
                            md_error *error);

#endif
