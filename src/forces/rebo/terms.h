/* The general path of REBO2 and AIREBO: the energy and forces of one term that needs a bond order.
 * That is a bond, or a close pair of AIREBO. Each of its two atoms takes half of the energy. */
#ifndef MD_FORCES_REBO_TERMS_H
#define MD_FORCES_REBO_TERMS_H

#include "forces/airebo/near_pairs.h"
#include "forces/rebo/bond_order.h"
#include "forces/rebo/radial.h"

MD_INLINE md_rebo_radial_values md_rebo_bond_radial(const md_rebo_atoms *atoms,
                                                    const md_rebo_vector *ij) {
    md_rebo_radial_values v = {0, 0, 0, 0};
    if (ij->w > MD_REAL(MD_REBO_NEGLIGIBLE))
        v = md_rebo_radial_at(&atoms->table->pair[ij->element_i + ij->element_j].radial, ij->r,
                              ij->inverse_r);
    return v;
}

/* w (VR - b VA), and the torsion about the bond. */
MD_INLINE md_rebo_term md_rebo_bond_term(const md_rebo_vector *ij, md_rebo_radial_values v,
                                         md_real order, md_real torsion) {
    md_real energy = md_fma(-order, v.attraction, v.repulsion) + torsion;
    md_real slope = md_fma(-order, v.attraction_slope, v.repulsion_slope);
    md_rebo_term term = {ij->w * energy, md_fma(ij->dw, energy, ij->w * slope),
                         -ij->w * v.attraction, ij->w};
    return term;
}

/* V(r) (1 - Sr + Sr Sb), for a close pair that no bonds join. */
MD_INLINE md_rebo_term md_airebo_unjoined_term(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                               md_real order) {
    int pair = ij->element_i + ij->element_j;
    const md_rebo_pair_coefficients *switches = &atoms->table->pair[pair];
    md_real slope, close_slope, order_slope;
    md_real energy = md_airebo_energy(&atoms->common->distant[pair], atoms->common->morse, ij->r,
                                      ij->inverse_r, &slope);
    md_real close = md_switch_cubic(&switches->close, ij->r, &close_slope);
    md_real lost = md_switch_cubic(&switches->bond_order, order, &order_slope) - 1;
    md_real factor = md_fma(close, lost, 1);
    md_rebo_term term = {energy * factor, md_fma(slope, factor, energy * close_slope * lost),
                         energy * close * order_slope, 0};
    return term;
}

/* That, times C. This also scatters the forces that act through C. */
MD_INLINE md_rebo_term md_airebo_close_term(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                            const md_airebo_path *path, md_real order) {
    md_rebo_term whole = md_airebo_unjoined_term(atoms, ij, order);
    md_airebo_scatter_path(atoms, ij, path, -whole.energy);
    md_real C = 1 - path->weight;
    md_rebo_term term = {C * whole.energy, C * whole.by_r, C * whole.by_order, 0};
    return term;
}

/* Scatters the energy, and the gradients with respect to r_i and r_j. */
MD_INLINE void md_rebo_scatter_pair(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                    const md_real by_i[3], const md_real by_j[3], md_real energy) {
    md_real offset[3];
    md_real_scale(MD_REAL(-0.5), ij->d, offset);
    md_force_sums_scatter(&atoms->sums, ij->i, offset, by_i, energy / 2);
    md_real_scale(MD_REAL(0.5), ij->d, offset);
    md_force_sums_scatter(&atoms->sums, ij->j, offset, by_j, energy / 2);
}

/* Call md_rebo_add_term for a bond or an unjoined close pair from one of its atoms, and for a
 * partly joined pair, close or distant, from both. */
typedef enum { MD_REBO_BOND, MD_AIREBO_UNJOINED, MD_AIREBO_PARTLY_JOINED } md_rebo_term_kind;

/* Pass 3 of rebo/bonds.h. */
MD_INLINE void md_rebo_add_term(const md_rebo_atoms *atoms, int i, md_rebo_neighbor neighbor,
                                md_rebo_term_kind kind) {
    const md_rebo_vector ij = md_rebo_measure(atoms, i, atoms->site[i].element, neighbor);
    md_airebo_path path = {0, {-1, -1, -1}};
    if (kind == MD_AIREBO_PARTLY_JOINED) {
        bool close =
            md_real_dot(ij.d, ij.d) < atoms->common->distant[ij.element_i + ij.element_j].close2;
        if (close && !md_fixed_points_forward(ij.exact))
            return;
        path = md_airebo_best_path(atoms, &ij);
        if (!close) {
            md_airebo_subtract_distant(atoms, &ij, &path);
            return;
        }
    }
    bool close_pair = kind != MD_REBO_BOND;
    const md_rebo_vector ji = md_rebo_reversed(&ij);
    const md_rebo_order order = md_rebo_order_of(atoms, &ij, close_pair);
    const md_rebo_term term = close_pair ? md_airebo_close_term(atoms, &ij, &path, order.b)
                                         : md_rebo_bond_term(&ij, md_rebo_bond_radial(atoms, &ij),
                                                             order.b, order.torsion);
    md_real by_i[3], by_j[3];
    md_real_scale(term.by_r, ji.u, by_i);
    md_real_scale(term.by_r, ij.u, by_j);
    if (term.by_order != 0 || term.by_torsion != 0) {
        md_rebo_scatter_end(atoms, &ij, &order, 0, close_pair, &term, by_i, by_j);
        md_rebo_scatter_end(atoms, &ji, &order, 1, close_pair, &term, by_j, by_i);
    }
    md_rebo_scatter_pair(atoms, &ij, by_i, by_j, term.energy);
}

#endif
