/* The keys of `structure` that change a system once it is built or read. */
#ifndef MD_SIM_MODIFIERS_H
#define MD_SIM_MODIFIERS_H

#include "io/config.h"
#include "sim/setup.h"

/* In the order of docs/structures.md. The setup's potential says what counts as a bond. */
md_status md_modifiers_apply(md_setup *setup, const md_config *config, md_error *error);

#endif
