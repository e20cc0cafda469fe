/* The keys of `structure` that build a lattice. */
#ifndef MD_STRUCTURE_LATTICE_H
#define MD_STRUCTURE_LATTICE_H

#include "config/config.h"
#include "structure/setup.h"

/* Refuses keys that the shape lacks, or has no use for. A file has no use for any. */
md_status md_lattice_check_keys(const md_structure_settings *keys, const md_config *config,
                                md_error *error);

/* The elements of the lattice, whose potential md_lattice_build needs. */
md_elements md_lattice_elements(const md_structure_settings *keys);

md_status md_lattice_build(md_setup *setup, const md_config *config, md_error *error);

#endif
