/* The atoms of one structure group, which is the config's own or a part of structure.add. */
#ifndef MD_STRUCTURE_BUILD_H
#define MD_STRUCTURE_BUILD_H

#include "structure/setup.h"

/* Builds the lattice, or checks the atoms that md_structure_input gave, and applies the modifiers.
 * `fill` is as for md_lattice_build. */
md_status md_structure_build(md_setup *setup, const md_config *config, const md_options *options,
                             const md_cell *fill, md_error *error);

/* Makes the layer ids of the atoms so far final, by their bonds unless they are given. */
md_status md_structure_number_layers(md_setup *setup, const md_config *config, md_error *error);

#endif
