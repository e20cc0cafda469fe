/* The limits during a run, where the input alone shows that the run will pass one. The backends
 * check them again at each step. */
#ifndef MD_SIM_RUN_LIMITS_H
#define MD_SIM_RUN_LIMITS_H

#include "structure/setup.h"

/* A first look at the neighbours of atoms that were just read, before they are repeated. */
md_status md_run_limits_check_input(md_setup *setup, const md_options *options, md_error *error);

/* Call this once the atoms have their velocities and groups. */
md_status md_run_limits_check(const md_setup *setup, const md_options *options, md_error *error);

#endif
