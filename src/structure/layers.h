/* The layer id of each atom. The interlayer force, and a pair force with `between = "layers"`,
 * join only different ids. */
#ifndef MD_STRUCTURE_LAYERS_H
#define MD_STRUCTURE_LAYERS_H

#include "structure/setup.h"

/* Completes the ids of a setup whose potential is loaded, and counts the layers. Unless the ids are
 * given, each bonded cluster is a layer. Each atom from `first_gas_atom` on is a layer. */
md_status md_layers_assign(md_setup *setup, int first_gas_atom, md_error *error);

/* Counts the different ids. */
md_status md_layers_count(const md_system *system, int *count, md_error *error);

/* For a potential that uses the ids. Refuses a bond between two layers, and an atom without a
 * normal. Warns where a force between layers would miss atoms that it is meant for. */
md_status md_layers_check(const md_setup *setup, const md_options *options, md_error *error);

#endif
