/* The bond order of any pair ij, with any coordination:
 *
 *   b = (p_ij + p_ji) / 2 + pi(N_ij, N_ji, N_conj) + T(N_ij, N_ji, N_conj) D_ij
 *
 * md_rebo_order_of finds its value. md_rebo_scatter_end then visits the bonds of one end again, and
 * scatters their forces. Nothing is kept for each bond, so there is no limit on their number. */
#ifndef MD_FORCES_REBO_BOND_ORDER_H
#define MD_FORCES_REBO_BOND_ORDER_H

#include "forces/rebo/bonds.h"
#include "forces/rebo/dihedral.h"

/* Smaller weights, sines and values of T are dropped with their derivatives, as in LAMMPS. */
#define MD_REBO_NEGLIGIBLE 1e-9

/* What atom i and its bonds to atoms k other than j give to the bond order. */
typedef struct {
    int bonds;
    md_real p, N, M;  /* N_conj = 1 + M_ij^2 + M_ji^2 */
    md_real blend;    /* the share of gC1 in g */
    md_real slope[2]; /* of 1 / p^2 along N_C and N_H, through P and the blend */
} md_rebo_end;

typedef struct {
    md_rebo_end end[2];
    md_real length; /* the r_ij of a hydrogen's exponential, which b* takes as a constant */
    md_real b, T;
    md_real slope[3]; /* of b along N_ij, N_ji and N_conj, through pi and T */
    md_real torsion;  /* AIREBO's torsion energy about this bond, without the bond's weight */
    bool has_torsion;
} md_rebo_order;

/* The factor g(cosine) exp(lambda) of bond ik in p_ij. */
typedef struct {
    md_real value, by_cosine, by_lambda, by_blend;
} md_rebo_angle;

MD_INLINE md_rebo_angle md_rebo_angle_of(const md_rebo_table *table, const md_rebo_vector *ij,
                                         const md_rebo_vector *ik, md_real length, md_real blend) {
    md_real cosine = md_real_dot(ij->u, ik->u);
    bool hydrogen = ij->element_i == MD_REBO_HYDROGEN;
    md_rebo_angle angle = {0, 0, 0, 0};
    angle.value =
        md_quintic_spline_value(hydrogen ? &table->gH : &table->gC1, cosine, &angle.by_cosine);
    if (hydrogen) {
        md_real lambda = 4 * ((table->pair[MD_REBO_HYDROGEN + ik->element_j].rho - ik->r) -
                              (table->pair[MD_REBO_HYDROGEN + ij->element_j].rho - length));
        md_real factor = md_exp2(lambda * MD_REAL(M_LOG2E));
        angle.by_lambda = angle.value *= factor;
        angle.by_cosine *= factor;
    } else if (blend < 1) {
        md_real slope, value = md_quintic_spline_value(&table->gC2, cosine, &slope);
        angle.by_blend = angle.value - value;
        angle.value = md_fma(blend, angle.by_blend, value);
        angle.by_cosine = md_fma(blend, angle.by_cosine - slope, slope);
    }
    return angle;
}

/* How far atom k counts as conjugated. The slope is along k's coordination without i. */
MD_INLINE md_real md_rebo_conjugation(const md_rebo_atoms *atoms, const md_rebo_vector *ik,
                                      md_real *slope) {
    const md_rebo_site k = atoms->site[ik->j];
    *slope = 0;
    if (k.element != MD_REBO_CARBON)
        return 0;
    return md_switch_cosine(&atoms->table->conjugation,
                            k.coordination[0] + k.coordination[1] - ik->w, slope);
}

MD_INLINE md_rebo_end md_rebo_end_of(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                     md_real length) {
    const md_rebo_table *table = atoms->table;
    const md_rebo_site site = atoms->site[ij->i];
    const md_real N[2] = {site.coordination[0] - (ij->element_j == 0 ? ij->w : 0),
                          site.coordination[1] - (ij->element_j == 1 ? ij->w : 0)};
    md_rebo_end end = {site.bonds, 0, N[0] + N[1], 0, 1, {0, 0}};
    md_real sum = 1, blend_slope = 0, by_blend = 0, unused;
    if (ij->element_i == MD_REBO_CARBON) {
        sum += md_bicubic_value(table->P[ij->element_j], N, end.slope);
        end.blend = md_switch_cosine(&table->angular_blend, end.N, &blend_slope);
    }
    md_rebo_vector ik;
    for (int k = 0; k < site.bonds; k++) {
        if (!md_rebo_other_bond(atoms, ij, k, &ik))
            continue;
        md_rebo_angle angle = md_rebo_angle_of(table, ij, &ik, length, end.blend);
        sum = md_fma(ik.w, angle.value, sum);
        by_blend = md_fma(ik.w, angle.by_blend, by_blend);
        end.M = md_fma(ik.w, md_rebo_conjugation(atoms, &ik, &unused), end.M);
    }
    end.p = md_rsqrt(sum);
    end.slope[0] = md_fma(by_blend, blend_slope, end.slope[0]);
    end.slope[1] = md_fma(by_blend, blend_slope, end.slope[1]);
    return end;
}

/* ---- Dihedrals ---- */

typedef struct {
    md_dihedral_arm arm;
    md_real fade, fade_slope; /* 0 if the bond lies along the axis */
    md_real w, dw;            /* the bond's weight in D, which for C-H differs from its own */
} md_rebo_outer_bond;

MD_INLINE md_rebo_outer_bond md_rebo_outer_bond_of(const md_rebo_table *table,
                                                   const md_rebo_vector *ij,
                                                   const md_rebo_vector *ik) {
    md_rebo_outer_bond outer = {md_dihedral_arm_of(ij->u, ik->u), 0, 0, 1, 0};
    if (outer.arm.sine2 > MD_REAL(MD_REBO_NEGLIGIBLE * MD_REBO_NEGLIGIBLE)) {
        outer.fade = md_dihedral_fade(&outer.arm, &outer.fade_slope);
    } else {
        md_dihedral_arm along_axis = {{0, 0, 0}, outer.arm.cosine, 0, 0};
        outer.arm = along_axis;
    }
    if (ik->w < 1)
        outer.w = md_switch_cosine(&table->pair[ik->element_i + ik->element_j].dihedral_weight,
                                   ik->r, &outer.dw);
    return outer;
}

/* Sums over the atoms l, for one atom k. They lack k's own weight and fade. */
typedef struct {
    md_real D, torsion;
    md_real turn[3]; /* of by_D D + by_torsion torsion: see md_dihedral_add_turn */
} md_rebo_dihedrals;

MD_INLINE md_rebo_dihedrals md_rebo_dihedrals_of(const md_rebo_atoms *atoms,
                                                 const md_rebo_vector *ij, int bonds_of_j,
                                                 const md_rebo_vector *ik,
                                                 const md_dihedral_arm *arm, md_real by_D,
                                                 md_real by_torsion) {
    const md_rebo_vector ji = md_rebo_reversed(ij);
    const md_fixed jk[3] = {ik->exact[0] - ij->exact[0], ik->exact[1] - ij->exact[1],
                            ik->exact[2] - ij->exact[2]};
    md_rebo_dihedrals sums = {0, 0, {0, 0, 0}};
    md_rebo_vector jl;
    for (int l = 0; l < bonds_of_j; l++) {
        if (!md_rebo_other_bond(atoms, &ji, l, &jl) || md_fixed_equal(jl.exact, jk))
            continue;
        md_rebo_outer_bond outer = md_rebo_outer_bond_of(atoms->table, &ji, &jl);
        md_real cosine = md_real_dot(arm->direction, outer.arm.direction), slope;
        md_real in_D = outer.fade * outer.w;
        md_real in_torsion =
            outer.fade * jl.w * atoms->table->pair[ik->element_j + jl.element_j].epsT;
        sums.D = md_fma(in_D, md_fma(-cosine, cosine, 1), sums.D);
        sums.torsion = md_fma(in_torsion, md_torsion(cosine, &slope), sums.torsion);
        md_dihedral_add_turn(md_fma(-2 * by_D * in_D, cosine, by_torsion * in_torsion * slope),
                             cosine, arm, &outer.arm, sums.turn);
    }
    return sums;
}

/* ---- The value ---- */

/* If the pair is `imagined` to be a bond, the result is AIREBO's b*. */
MD_INLINE md_rebo_order md_rebo_order_of(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                         bool imagined) {
    const md_rebo_table *table = atoms->table;
    const md_rebo_vector ji = md_rebo_reversed(ij);
    int pair = ij->element_i + ij->element_j;
    md_real length = imagined ? table->pair[pair].weight.start : ij->r;
    const md_rebo_end a = md_rebo_end_of(atoms, ij, length), b = md_rebo_end_of(atoms, &ji, length);
    md_rebo_order order = {
        {a, b}, length, 0, 0, {0, 0, 0}, 0, pair == 0 && !imagined && atoms->common->long_range};
    const md_real N[3] = {a.N, b.N, md_fma(a.M, a.M, md_fma(b.M, b.M, 1))};
    order.b = (a.p + b.p) / 2 + md_tricubic_value(table->pi[pair], N, order.slope);

    md_real T_slope[3] = {0, 0, 0}, D = 0;
    if (pair == 0)
        order.T = md_tricubic_value(table->T, N, T_slope);
    if (MD_LIBM(fabs)(order.T) <= MD_REAL(MD_REBO_NEGLIGIBLE))
        order.T = 0;
    md_rebo_vector ik;
    for (int k = 0; k < a.bonds && (order.T != 0 || order.has_torsion); k++) {
        if (!md_rebo_other_bond(atoms, ij, k, &ik))
            continue;
        md_rebo_outer_bond outer = md_rebo_outer_bond_of(table, ij, &ik);
        md_rebo_dihedrals sums = md_rebo_dihedrals_of(atoms, ij, b.bonds, &ik, &outer.arm, 0, 0);
        D = md_fma(outer.fade * outer.w, sums.D, D);
        order.torsion = md_fma(outer.fade * ik.w, sums.torsion, order.torsion);
    }
    order.b = md_fma(order.T, D, order.b);
    md_real_axpy(order.T != 0 ? D : 0, T_slope, order.slope);
    return order;
}

/* ---- The forces ---- */

/* The slopes of a term's energy. */
typedef struct {
    md_real energy;
    md_real by_r; /* along r_ij, at a fixed bond order */
    md_real by_order, by_torsion;
} md_rebo_term;

/* Scatters the forces of an energy that changes by `by_coordination` with k's coordination without
 * i. `offset` is that of atom k. */
MD_INLINE void md_rebo_scatter_coordination(const md_rebo_atoms *atoms, const md_rebo_vector *ik,
                                            const md_real offset[3], md_real by_coordination) {
    const md_rebo_vector ki = md_rebo_reversed(ik);
    md_rebo_vector km;
    for (int m = 0, bonds = atoms->site[ki.i].bonds; m < bonds; m++)
        if (md_rebo_other_bond(atoms, &ki, m, &km) && km.dw != 0)
            md_rebo_scatter_stretch(atoms, &km, offset, by_coordination * km.dw);
}

/* Scatters the forces on the other neighbours of atom i, which is end `side` of the pair. Adds to
 * the gradients with respect to r_i and r_j. */
MD_INLINE void md_rebo_scatter_end(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                   const md_rebo_order *order, int side, bool imagined,
                                   const md_rebo_term *term, md_real by_i[3], md_real by_j[3]) {
    const md_rebo_end *end = &order->end[side];
    md_real by_sum = -term->by_order * end->p * end->p * end->p / 4; /* that sum is 1 / p^2 */
    md_real by_N = term->by_order * order->slope[side];
    md_real by_M = term->by_order * order->slope[2] * 2 * end->M, by_D = term->by_order * order->T;
    md_real by_ij[3] = {0, 0, 0};
    md_rebo_vector ik;
    for (int k = 0; k < end->bonds; k++) {
        if (!md_rebo_other_bond(atoms, ij, k, &ik))
            continue;
        md_rebo_angle angle = md_rebo_angle_of(atoms->table, ij, &ik, order->length, end->blend);
        md_rebo_outer_bond outer = md_rebo_outer_bond_of(atoms->table, ij, &ik);
        md_rebo_dihedrals sums = {0, 0, {0, 0, 0}};
        if (order->T != 0 || order->has_torsion)
            sums = md_rebo_dihedrals_of(atoms, ij, order->end[1 - side].bonds, &ik, &outer.arm,
                                        by_D * outer.fade * outer.w,
                                        term->by_torsion * outer.fade * ik.w);
        md_real conjugation_slope,
            conjugation = md_rebo_conjugation(atoms, &ik, &conjugation_slope);
        md_real D = by_D * sums.D, torsion = term->by_torsion * sums.torsion;

        md_real by_w = by_N + by_M * conjugation + outer.fade * torsion +
                       by_sum * (angle.value + (ik.element_j ? end->slope[1] : end->slope[0]));
        md_real by_lambda = by_sum * ik.w * angle.by_lambda;
        md_real by_cosine =
            by_sum * ik.w * angle.by_cosine + outer.fade_slope * (outer.w * D + ik.w * torsion);
        md_real by_ik[3], offset[3] = {ik.d[0], ik.d[1], ik.d[2]};
        md_real_scale(by_w * ik.dw + outer.fade * D * outer.dw - 4 * by_lambda, ik.u, by_ik);
        md_real_axpy(imagined ? 0 : 4 * by_lambda, ij->u, by_ij);
        md_dihedral_add_gradients(ij->u, &outer.arm, sums.turn, by_cosine, ik.inverse_r,
                                  ij->inverse_r, by_ik, by_ij);

        md_real_axpy(MD_REAL(-0.5), ij->d, offset);
        md_force_sums_scatter(&atoms->sums, ik.j, offset, by_ik, 0);
        md_real_axpy(-1, by_ik, by_i);
        if (conjugation_slope != 0)
            md_rebo_scatter_coordination(atoms, &ik, offset, by_M * ik.w * conjugation_slope);
    }
    md_real_axpy(-1, by_ij, by_i);
    md_real_axpy(1, by_ij, by_j);
}

#endif
