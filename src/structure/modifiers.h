/* The keys of `structure` that change a system once it is built or read. */
#ifndef MD_STRUCTURE_MODIFIERS_H
#define MD_STRUCTURE_MODIFIERS_H

#include "config/config.h"
#include "structure/setup.h"

/* Applies them in the order of docs/structures.md. The setup's potential says what counts as a
 * bond. */
md_status md_modifiers_apply(md_setup *setup, const md_config *config, const md_options *options,
                             md_error *error);

#endif
