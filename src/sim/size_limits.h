/* Refuses too many atoms before they are built, which could take minutes and all of the memory. */
#ifndef MD_SIM_SIZE_LIMITS_H
#define MD_SIM_SIZE_LIMITS_H

#include "structure/setup.h"

/* Call this once a structure that is no built lattice has been read. */
md_status md_size_limits_check(md_setup *setup, md_error *error);

/* The same for the `count` of atoms in the header of a file, as an md_count_check. */
md_status md_size_limits_check_header(int64_t count, void *setup, md_error *error);

#endif
