/* The keys of the `potential` group, with the defaults and checks that need no structure. */
#ifndef MD_FORCES_KEYS_H
#define MD_FORCES_KEYS_H

#include "forces/force.h"

extern const md_key md_potential_keys[];

md_status md_potential_fill_defaults(md_potential_settings *keys, md_error *error);

/* Fills in the defaults, checks the keys, and finds the parameter file. */
md_status md_potential_resolve_keys(md_potential_settings *keys, const md_config *config,
                                    md_error *error);

#endif
