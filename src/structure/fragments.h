/* A fragment is a set of atoms that bonds join. */
#ifndef MD_STRUCTURE_FRAGMENTS_H
#define MD_STRUCTURE_FRAGMENTS_H

#include "forces/force.h"

/* Gives each atom the number of its fragment. Those count from 0, in the order of their first
 * atoms. */
md_status md_fragments_find(const md_system *system, const md_bonded *bonded, int *fragment,
                            md_error *error);

/* Of the `marked` atoms, keeps the mark only on those of the fragment that has most of them. Sets
 * *unmarked to the number of the others. */
md_status md_fragments_keep_largest(const md_system *system, const md_bonded *bonded, bool *marked,
                                    int *unmarked, md_error *error);

#endif
