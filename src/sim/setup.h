/* From a config to everything that a run starts from, with all of the input checked. */
#ifndef MD_SIM_SETUP_H
#define MD_SIM_SETUP_H

#include "structure/setup.h"

/* Touches no output. Destroy the setup after a failure too. */
md_status md_setup_create(md_setup *setup, const md_options *options, md_error *error);
void md_setup_destroy(md_setup *setup);

#endif
