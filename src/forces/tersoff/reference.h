/* The Tersoff energy of one atom, and its derivatives:
 *
 *   U_i     = 1/2 sum_j fC(r_ij) [fR(r_ij) + b_ij fA(r_ij)]
 *   b_ij    = (1 + (beta zeta_ij)^n)^(-1/2n)
 *   zeta_ij = sum_(k != j) fC(r_ik) g(theta_ijk) exp[(lambda3 (r_ij - r_ik))^m]
 */
#ifndef MD_FORCES_TERSOFF_REFERENCE_H
#define MD_FORCES_TERSOFF_REFERENCE_H

#include "forces/force.h"
#include "forces/tersoff/parameters.h"

/* Returns U_i for an atom of this species. */
double md_tersoff_reference_energy(const md_tersoff *potential, int species,
                                   md_reference_bond *bonds, int count);

/* The bond length at which a flat honeycomb of the first species and the last is free of stress, or
 * NaN if none is. */
double md_tersoff_honeycomb_bond(const md_tersoff *potential);

#endif
