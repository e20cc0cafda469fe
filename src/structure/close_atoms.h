/* Refuses a structure whose atoms are too close to each other. */
#ifndef MD_STRUCTURE_CLOSE_ATOMS_H
#define MD_STRUCTURE_CLOSE_ATOMS_H

#include "config/config.h"
#include "structure/setup.h"

/* `lines` has the line of each atom, and is NULL for input that is not text. */
md_status md_refuse_close_atoms(const md_setup *setup, const int64_t *lines, md_error *error);

#endif
