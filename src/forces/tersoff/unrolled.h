/* The energy of an atom with a few bonds, unrolled, so that it stays in registers on a GPU and
 * vectorises on a CPU. Three plain bonds are the rule in a sheet, at an edge or a vacancy too. A
 * fourth, or a bond in the cutoff zone, is the usual exception.
 *
 * An absent bond adds exact zeros, a plain one multiplies by exact ones, and sums run in the order
 * of the bonds. So the result does not depend on `count`, on `smooth`, or on which places are
 * empty, and hence not on when the lists were built. */
#ifndef MD_FORCES_TERSOFF_UNROLLED_H
#define MD_FORCES_TERSOFF_UNROLLED_H

#include "forces/tersoff/coefficients.h"

enum { MD_FEW = 4 };

typedef struct {
    md_real d[MD_FEW][3];    /* r_ij of each bond */
    md_real present[MD_FEW]; /* 1 or 0 */
    const md_pair_terms *pair[MD_FEW];
    const md_cutoff_terms *cutoff[MD_FEW];       /* only if `smooth` */
    const md_angle_terms *angle[MD_FEW][MD_FEW]; /* of bond k in zeta_ij */
} md_few;

/* Points at the terms for a centre of one species, and bonds to atoms of these. */
MD_INLINE void md_few_look_up(md_few *few, const md_tersoff_table *table, int centre,
                              const int *species, int count) {
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        few->pair[j] = &table->pair[centre][species[j]];
        few->cutoff[j] = &table->triple[centre][species[j]][species[j]].cutoff;
        MD_UNROLL
        for (int k = 0; k < count; k++)
            few->angle[j][k] = &table->triple[centre][species[j]][species[k]].angle;
    }
}

/* With the same terms throughout, the compiler evaluates each angle once and not twice. */
MD_INLINE void md_few_use_terms(md_few *few, const md_pair_terms *pair,
                                const md_triple_terms *triple) {
    MD_UNROLL
    for (int j = 0; j < MD_FEW; j++) {
        few->pair[j] = pair;
        few->cutoff[j] = &triple->cutoff;
        MD_UNROLL
        for (int k = 0; k < MD_FEW; k++)
            few->angle[j][k] = &triple->angle;
    }
}

/* Sets `present` for place j, whose vector is set if it is `linked`. Says if it is absent or plain.
 */
MD_INLINE bool md_few_classify(md_few *few, int j, bool linked, md_real cutoff2) {
    md_real r2 = md_real_dot(few->d[j], few->d[j]);
    bool present = linked & (r2 < cutoff2);
    few->present[j] = present ? 1 : 0;
    return !present | (r2 < few->pair[j]->plain2);
}

typedef struct {
    md_real unit[MD_FEW][3], r[MD_FEW], inverse_r[MD_FEW];
    md_curve cut[MD_FEW];
    md_real cosine[MD_FEW][MD_FEW];
    md_curve g[MD_FEW][MD_FEW];
} md_few_shape;

MD_INLINE void md_few_measure(const md_few *few, int count, bool smooth, md_few_shape *s) {
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        md_real r2 = md_real_dot(few->d[j], few->d[j]);
        s->inverse_r[j] = few->present[j] * md_rsqrt(md_max(r2, MD_REAL_TINY));
        s->r[j] = r2 * s->inverse_r[j];
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            s->unit[j][c] = few->d[j][c] * s->inverse_r[j];
        s->cut[j].value = few->present[j];
        s->cut[j].slope = 0;
        if (smooth && few->present[j] != 0 && r2 >= few->pair[j]->plain2)
            s->cut[j] = md_cutoff(*few->cutoff[j], s->r[j]);
    }
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        MD_UNROLL
        for (int k = j + 1; k < count; k++) {
            s->cosine[j][k] = s->cosine[k][j] = md_real_dot(s->unit[j], s->unit[k]);
            s->g[j][k] = md_angular(*few->angle[j][k], s->cosine[j][k]);
            s->g[k][j] = md_angular(*few->angle[k][j], s->cosine[j][k]);
        }
    }
}

/* dU_i / dr_ij. `bond` holds each V and its derivatives, with by_zeta times fC if `smooth`. */
MD_INLINE void md_few_gradient(const md_few_shape *s, const md_bond_terms bond[MD_FEW], int count,
                               bool smooth, int j, md_real gradient[3]) {
    md_real along = bond[j].by_length, by_cut = bond[j].energy, toward[MD_FEW];
    MD_UNROLL
    for (int k = 0; k < count; k++)
        if (smooth && k != j)
            by_cut = md_fma(bond[k].by_zeta, s->g[k][j].value, by_cut);
    if (smooth)
        along = md_fma(s->cut[j].slope, by_cut, s->cut[j].value * along);

    MD_UNROLL
    for (int k = 0; k < count; k++)
        if (k != j) {
            md_real in_j = bond[j].by_zeta * s->g[j][k].slope,
                    in_k = bond[k].by_zeta * s->g[k][j].slope;
            toward[k] = (smooth ? in_j * s->cut[k].value + in_k * s->cut[j].value : in_j + in_k) *
                        s->inverse_r[j];
            along = md_fma(-toward[k], s->cosine[j][k], along);
        }
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        gradient[c] = along * s->unit[j][c];
        MD_UNROLL
        for (int k = 0; k < count; k++)
            if (k != j)
                gradient[c] = md_fma(toward[k], s->unit[k][c], gradient[c]);
    }
}

/* Returns U_i and sets gradient[j] = dU_i / dr_ij. `count` and `smooth` are to be constants.
 * Without `smooth`, every bond that is present must be plain. */
MD_INLINE md_real md_few_energy(const md_few *few, int count, bool smooth, md_real gradient[][3]) {
    md_few_shape s;
    md_few_measure(few, count, smooth, &s);

    md_real energy = 0;
    md_bond_terms bond[MD_FEW];
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        md_real zeta = 0;
        MD_UNROLL
        for (int k = 0; k < count; k++)
            if (k != j)
                zeta = md_fma(s.cut[k].value, s.g[j][k].value, zeta);
        bond[j] = md_bond_energy(*few->pair[j], s.r[j], zeta);
        energy = md_fma(s.cut[j].value, bond[j].energy, energy);
        if (smooth)
            bond[j].by_zeta *= s.cut[j].value;
    }
    MD_UNROLL
    for (int j = 0; j < count; j++)
        md_few_gradient(&s, bond, count, smooth, j, gradient[j]);
    return energy;
}

#endif
