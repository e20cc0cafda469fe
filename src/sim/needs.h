/* The memory and disk that a run will take. */
#ifndef MD_SIM_NEEDS_H
#define MD_SIM_NEEDS_H

#include "structure/setup.h"

/* Fills in all but `config` and `resumed_at`. */
md_needs md_needs_of(const md_setup *setup);

md_status md_needs_check_memory(const md_setup *setup, md_error *error);

#endif
