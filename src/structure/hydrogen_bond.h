/* The length of the bond from an edge atom to its hydrogen, as the potential has it. */
#ifndef MD_STRUCTURE_HYDROGEN_BOND_H
#define MD_STRUCTURE_HYDROGEN_BOND_H

#include "forces/potential.h"

/* For an atom of `species` with two neighbours of the species `partner`, each `bond` away. The
 * potential's bonded force must act on hydrogen. */
md_status md_hydrogen_bond_length(const md_potential *potential, int species, int partner,
                                  double bond, double *length, md_error *error);

#endif
