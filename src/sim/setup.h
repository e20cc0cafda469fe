/* From a config to everything that a run starts from, with all of the input checked. */
#ifndef MD_SIM_SETUP_H
#define MD_SIM_SETUP_H

#include "structure/setup.h"

/* Touches no output. Destroy the setup after a failure too. */
md_status md_setup_create(md_setup *setup, const md_options *options, md_error *error);

/* The same, from the options' config if that is already `parsed`, so that a sweep is parsed once.
 * It may be NULL, and must otherwise outlive the setup. `layers` has an id for each of the options'
 * atoms, or is NULL. */
md_status md_setup_create_job(md_setup *setup, const md_config *parsed, const md_options *options,
                              const int *layers, md_error *error);

void md_setup_destroy(md_setup *setup);

#endif
