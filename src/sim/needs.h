/* The memory and disk that a run will take. */
#ifndef MD_SIM_NEEDS_H
#define MD_SIM_NEEDS_H

#include "structure/setup.h"

/* Without the config, and the step that it resumes at. */
md_needs md_needs_of(const md_setup *setup);

md_status md_needs_check_memory(const md_setup *setup, md_error *error);

#endif
