/* AIREBO on the reference backend: REBO, with torsion and a long-range term. docs/methods.md has
 * the equations.
 *
 *   E_tors = sum over dihedrals of w_ik w_ij w_jl G_kl epsT [256/405 cos^10(omega / 2) - 1/10]
 *   E_LJ   = sum over pairs of C_ij V(r) Sp(r; 2.16 sigma, 3 sigma) [1 - Sr + Sr Sb(b*)] */
#ifndef MD_FORCES_AIREBO_REFERENCE_H
#define MD_FORCES_AIREBO_REFERENCE_H

#include "forces/force.h"

md_status md_airebo_reference(const md_bonded *bonded, const md_system *system, const md_list *list,
                              const md_reference_sums *sums, md_error *error);

#endif
