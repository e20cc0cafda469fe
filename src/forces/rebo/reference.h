/* REBO on the reference backend. docs/methods.md has the equations.
 *
 *   E    = sum over bonds of w_ij [VR(r_ij) - b_ij VA(r_ij)]
 *   b_ij = (p_ij + p_ji) / 2 + pi(N_ij, N_ji, N_conj) + T(N_ij, N_ji, N_conj) D_ij
 *
 * A function that returns some x and takes dE_dx also adds the forces that arise through x. With
 * dE_dx = 0 it only finds x. */
#ifndef MD_FORCES_REBO_REFERENCE_H
#define MD_FORCES_REBO_REFERENCE_H

#include "forces/rebo/reference_graph.h"

void md_rebo_add_bond_energy(const md_rebo_end ends[2]);

/* Returns b_ij. AIREBO's b* is the same with `at_rcmin`, which puts rcmin for r_ij in lambda. */
double md_rebo_reference_bond_order(const md_rebo_end ends[2], bool at_rcmin, double dE_db);

/* A function of the dihedral angle k-i-j-l, with its slope along cos(omega). */
typedef md_sloped md_rebo_dihedral_term(const md_rebo *rebo, int outer_elements, double cos_omega);

/* Returns the sum over k and l of w_ik w_jl G_kl term(omega), with w' for w if `primed`. */
double md_rebo_sum_over_dihedrals(const md_rebo_end ends[2], md_rebo_dihedral_term *term,
                                  bool primed, double dE_dsum);

#endif
