/* The keys of `structure` that build a lattice. */
#ifndef MD_STRUCTURE_LATTICE_H
#define MD_STRUCTURE_LATTICE_H

#include "config/config.h"
#include "structure/setup.h"

/* Refuses a missing key that the shape needs, and a key that it has no use for. A structure from a
 * file takes none of these keys. */
md_status md_lattice_check_keys(const md_structure_settings *keys, const md_config *config,
                                md_error *error);

/* The elements of the lattice. Their bonded force must be loaded before md_lattice_build. */
md_elements md_lattice_elements(const md_structure_settings *keys);

md_status md_lattice_build(md_setup *setup, const md_config *config, md_error *error);

#endif
