/* The keys of `structure` that build a lattice. */
#ifndef MD_STRUCTURE_LATTICE_H
#define MD_STRUCTURE_LATTICE_H

#include "config/config.h"
#include "structure/setup.h"

/* Refuses a missing key that the shape needs, and a key that it has no use for. A structure from a
 * file takes none of these keys. A sheet or a tube that `may_fill` a cell needs no size. */
md_status md_lattice_check_keys(const md_structure_settings *keys, const md_config *config,
                                bool may_fill, md_error *error);

/* The elements of the lattice. Their bonded force must be loaded before md_lattice_build. */
md_elements md_lattice_elements(const md_structure_settings *keys);

/* About how many atoms one layer has, before any modifier. NaN if the lattice is to fill a cell. */
double md_lattice_count(const md_structure_settings *keys, double bond);

/* The key that sets the size of a lattice, or else "structure". */
const char *md_lattice_key_of_size(const md_config *config);

/* A sheet or a tube with no size takes the one that comes nearest to the cell `fill`. */
md_status md_lattice_build(md_setup *setup, const md_config *config, const md_cell *fill,
                           md_error *error);

#endif
