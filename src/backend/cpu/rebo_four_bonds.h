/* For rebo_general.c: the four-bond path, which finds the bond orders of a batch of terms with a
 * term in each SIMD lane. It serves edges, vacancies, diamond and the close pairs of a stack.
 *
 * It takes a pair ij if each of its atoms has up to four other bonds, all of full weight, and no
 * coordination or angle lies inside a switch. P, pi and T then give no forces. */
#ifndef MD_BACKEND_CPU_REBO_FOUR_BONDS_H
#define MD_BACKEND_CPU_REBO_FOUR_BONDS_H

#include "forces/rebo/bond_order.h"

enum { BATCH = 16, MOST_OTHERS = 4 };

/* A bond of one of the pair's atoms to a third atom. */
typedef struct {
    md_fixed exact[3][BATCH], code[BATCH]; /* of md_rebo_neighbor */
    md_real full2[BATCH]; /* of md_rebo_bond_range, or 0 if there is no such bond */

    md_real d[3][BATCH], inverse_r[BATCH], present[BATCH];
    md_real arm[3][BATCH], cosine[BATCH], sine2[BATCH], inverse_sine[BATCH];
    md_real g_slope[BATCH], turn[3][BATCH], gradient[3][BATCH];
} other_lanes;

typedef struct {
    other_lanes other[MOST_OTHERS];
    int most_others;         /* in any lane */
    md_real axis[3][BATCH];  /* toward the pair's other atom */
    md_real sum[BATCH];      /* 1 / p^2, which starts as 1 + P */
    md_real spline[BATCH];   /* 0 for gC1, and 1 for gC2 */
    md_real by_ij[3][BATCH]; /* the gradient with respect to the vector along `axis` */
} end_lanes;

/* The gradients are those of by_order b + by_torsion torsion. The lanes start as zeros, and those
 * that a batch does not fill are ignored. */
typedef struct __attribute__((aligned(64))) {
    end_lanes end[2];
    md_real inverse_r[BATCH], T[BATCH], by_order[BATCH], by_torsion[BATCH];
    md_real b[BATCH], torsion[BATCH]; /* b starts as pi */
    md_real refused[BATCH];           /* not 0 if the term needs the general path after all */
} order_lanes;

/* Adds the end at atom i, and sets its N and M. Returns false if this path cannot take it. */
MD_INLINE bool load_end(const md_rebo_atoms *atoms, const md_rebo_vector *ij, end_lanes *end, int l,
                        md_real *N, md_real *M) {
    const md_rebo_table *table = atoms->table;
    int others = 0, hydrogens = 0;
    md_real slope;
    *M = 0;
    for (int k = 0, bonds = atoms->site[ij->i].bonds; k < bonds; k++) {
        const md_rebo_neighbor *bond = md_rebo_bond(atoms, ij->i, k);
        if (md_fixed_equal(bond->d, ij->exact))
            continue;
        if (others == MOST_OTHERS || ij->element_i != MD_REBO_CARBON)
            return false;
        const md_rebo_vector ik = {.j = md_rebo_neighbor_atom(bond), .w = 1};
        *M += md_rebo_conjugation(atoms, &ik, &slope);
        if (slope != 0)
            return false;
        hydrogens += md_rebo_neighbor_element(bond);
        other_lanes *other = &end->other[others++];
        for (int c = 0; c < 3; c++)
            other->exact[c][l] = bond->d[c];
        other->code[l] = bond->code;
        other->full2[l] = atoms->common->range[md_rebo_neighbor_element(bond)].full2;
    }
    for (int k = others; k < MOST_OTHERS; k++)
        end->other[k].full2[l] = 0;
    end->most_others = others > end->most_others ? others : end->most_others;
    for (int c = 0; c < 3; c++)
        end->axis[c][l] = ij->u[c];
    *N = MD_REAL(others);
    end->sum[l] = 1;
    if (ij->element_i == MD_REBO_CARBON)
        end->sum[l] += table->P[ij->element_j][others - hydrogens][hydrogens];
    end->spline[l] = *N > table->angular_blend.start ? 1 : 0;
    return *N <= table->angular_blend.start || *N >= table->angular_blend.end;
}

/* Fills lane l but for by_order and by_torsion. Returns false if this path cannot take the pair. */
MD_INLINE bool load_pair(const md_rebo_atoms *atoms, const md_rebo_vector *ij, order_lanes *lanes,
                         int l) {
    const md_rebo_vector ji = md_rebo_reversed(ij);
    md_real N[3], M[2];
    if (!load_end(atoms, ij, &lanes->end[0], l, &N[0], &M[0]) ||
        !load_end(atoms, &ji, &lanes->end[1], l, &N[1], &M[1]))
        return false;
    N[2] = 1 + M[0] * M[0] + M[1] * M[1];
    int pair = ij->element_i + ij->element_j;
    const int at[3] = {(int)N[0], (int)N[1], md_knot_at(N[2], MD_REBO_CONJUGATIONS)};
    if (at[2] < 0)
        return false;
    lanes->b[l] = atoms->table->pi[pair][at[0]][at[1]][at[2]].value;
    lanes->T[l] = pair == 0 ? atoms->table->T[at[0]][at[1]][at[2]].value : 0;
    lanes->inverse_r[l] = ij->inverse_r;
    lanes->torsion[l] = lanes->refused[l] = 0;
    return true;
}

static inline void measure_other(const md_real deformation[9], const end_lanes *restrict end,
                                 other_lanes *restrict other, md_real *restrict refused) {
    md_real strain[9];
    memcpy(strain, deformation, sizeof strain);
    for (int l = 0; l < BATCH; l++) {
        const md_real axis[3] = {end->axis[0][l], end->axis[1][l], end->axis[2][l]};
        md_real full2 = other->full2[l], present = other->present[l] = full2 > 0 ? 1 : 0;
        const md_fixed exact[3] = {other->exact[0][l], other->exact[1][l], other->exact[2][l]};
        md_real d[3], u[3], r2 = md_fixed_vector(exact, strain, d);
        md_real inverse_r = other->inverse_r[l] = present * md_rsqrt(r2 + (1 - present));
        md_real_scale(inverse_r, d, u);
        md_dihedral_arm arm = md_dihedral_arm_of(axis, u);
        refused[l] += (r2 < full2 ? 0 : present) +
                      (arm.cosine * arm.cosine <= MD_REBO_STRAIGHTEST2 ? 0 : present);
        other->cosine[l] = arm.cosine;
        other->sine2[l] = arm.sine2;
        other->inverse_sine[l] = full2 > 0 ? arm.inverse_sine : 0;
        MD_UNROLL
        for (int c = 0; c < 3; c++) {
            other->d[c][l] = d[c];
            other->arm[c][l] = full2 > 0 ? arm.direction[c] : 0;
            other->turn[c][l] = 0;
        }
    }
}

/* Adds the angle to the sum of each lane that uses this spline. */
static inline void add_angle(const md_quintic_spline *table, md_real spline,
                             end_lanes *restrict end, other_lanes *restrict other) {
    const md_quintic_spline g = *table;
    for (int l = 0; l < BATCH; l++) {
        md_real slope, value = md_quintic_spline_select(&g, other->cosine[l], &slope);
        md_real weight = end->spline[l] == spline ? 1 : 0;
        end->sum[l] = md_fma(weight * other->present[l], value, end->sum[l]);
        other->g_slope[l] = md_fma(weight, slope, other->g_slope[l]);
    }
}

MD_INLINE md_dihedral_arm arm_in_lane(const other_lanes *other, int l) {
    return (md_dihedral_arm){{other->arm[0][l], other->arm[1][l], other->arm[2][l]},
                             other->cosine[l],
                             other->sine2[l],
                             other->inverse_sine[l]};
}

/* A triangle has no dihedral, so the general path takes an atom that is bonded to both ends. */
static inline void add_dihedral(const md_rebo_table *table, order_lanes *restrict lanes,
                                other_lanes *restrict k, other_lanes *restrict m) {
    const md_real epsT[3] = {table->pair[0].epsT, table->pair[1].epsT, table->pair[2].epsT};
    for (int l = 0; l < BATCH; l++) {
        const md_dihedral_arm arm[2] = {arm_in_lane(k, l), arm_in_lane(m, l)};
        md_fixed code[2] = {k->code[l], m->code[l]}, pair = (code[0] & 1) + (code[1] & 1);
        md_real present = k->present[l] * m->present[l], T = present * lanes->T[l];
        md_real strength = present * (pair == 0 ? epsT[0] : pair == 1 ? epsT[1] : epsT[2]);
        md_real cosine = md_real_dot(arm[0].direction, arm[1].direction), slope;
        md_real torsion = md_torsion(cosine, &slope);
        bool counts = (T != 0) | (lanes->by_torsion[l] != 0);
        lanes->refused[l] += (counts & (code[0] == code[1])) ? present : 0;
        lanes->b[l] = md_fma(T, md_fma(-cosine, cosine, 1), lanes->b[l]);
        lanes->torsion[l] = md_fma(strength, torsion, lanes->torsion[l]);
        md_real by_cosine =
            lanes->by_torsion[l] * strength * slope - 2 * lanes->by_order[l] * T * cosine;
        md_real turn[2][3] = {{0}};
        md_dihedral_add_turn(by_cosine, cosine, &arm[0], &arm[1], turn[0]);
        md_dihedral_add_turn(by_cosine, cosine, &arm[1], &arm[0], turn[1]);
        MD_UNROLL
        for (int c = 0; c < 3; c++) {
            k->turn[c][l] += turn[0][c];
            m->turn[c][l] += turn[1][c];
        }
    }
}

static inline void add_gradients(const order_lanes *restrict lanes, const md_real *by_sum,
                                 end_lanes *restrict end, other_lanes *restrict other) {
    for (int l = 0; l < BATCH; l++) {
        const md_dihedral_arm arm = arm_in_lane(other, l);
        const md_real axis[3] = {end->axis[0][l], end->axis[1][l], end->axis[2][l]};
        const md_real turn[3] = {other->turn[0][l], other->turn[1][l], other->turn[2][l]};
        md_real by_ik[3] = {0, 0, 0}, by_ij[3] = {0, 0, 0};
        md_dihedral_add_gradients(axis, &arm, turn, by_sum[l] * other->g_slope[l],
                                  other->inverse_r[l], lanes->inverse_r[l], by_ik, by_ij);
        MD_UNROLL
        for (int c = 0; c < 3; c++) {
            other->gradient[c][l] = by_ik[c];
            end->by_ij[c][l] += by_ij[c];
        }
    }
}

/* A bond or dihedral that only other lanes have adds zeros, so a term's result does not depend on
 * the rest of its batch. `strain` is not NULL. */
static inline void evaluate_orders(const md_rebo_table *table, const md_real *strain,
                                   order_lanes *lanes) {
    bool dihedrals = false;
    for (int l = 0; l < BATCH; l++)
        dihedrals |= (lanes->T[l] != 0) | (lanes->by_torsion[l] != 0);
    for (end_lanes *end = lanes->end; end < lanes->end + 2; end++) {
        bool used[2] = {false, false};
        for (int l = 0; l < BATCH; l++)
            used[end->spline[l] != 0] = true;
        for (other_lanes *other = end->other; other < end->other + end->most_others; other++) {
            measure_other(strain, end, other, lanes->refused);
            memset(other->g_slope, 0, sizeof other->g_slope);
            for (int s = !used[0]; s <= used[1]; s++)
                add_angle(s ? &table->gC2 : &table->gC1, MD_REAL(s), end, other);
        }
    }
    for (int k = 0; dihedrals && k < lanes->end[0].most_others; k++)
        for (int m = 0; m < lanes->end[1].most_others; m++)
            add_dihedral(table, lanes, &lanes->end[0].other[k], &lanes->end[1].other[m]);
    for (end_lanes *end = lanes->end; end < lanes->end + 2; end++) {
        md_real by_sum[BATCH];
        for (int l = 0; l < BATCH; l++) {
            md_real p = md_rsqrt(end->sum[l]);
            lanes->b[l] += p / 2;
            by_sum[l] = -lanes->by_order[l] * p * p * p / 4;
        }
        memset(end->by_ij, 0, sizeof end->by_ij);
        for (other_lanes *other = end->other; other < end->other + end->most_others; other++)
            add_gradients(lanes, by_sum, end, other);
    }
}

#endif
