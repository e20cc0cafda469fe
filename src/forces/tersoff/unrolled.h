/* The three-bond and four-bond paths of the Tersoff potential. Their loops are unrolled, so that an
 * atom stays in registers on a GPU and vectorises on a CPU. Nearly every atom of a sheet has up to
 * three unswitched bonds, at an edge or a vacancy too. Most other atoms have a fourth bond, or a
 * bond in the switching region, for which `smooth` turns on the cutoff function.
 *
 * An absent bond adds exact zeros, an unswitched one multiplies by exact ones, and sums run in the
 * order of the bonds. So the result does not depend on `count`, on `smooth`, or on which slots are
 * empty, and hence not on when the lists were built. */
#ifndef MD_FORCES_TERSOFF_UNROLLED_H
#define MD_FORCES_TERSOFF_UNROLLED_H

#include "forces/tersoff/coefficients.h"

enum { MD_UNROLLED_BONDS = 4 };

typedef struct {
    md_real d[MD_UNROLLED_BONDS][3];    /* r_ij of each bond */
    md_real present[MD_UNROLLED_BONDS]; /* 1 or 0 */
    const md_pair_coefficients *pair[MD_UNROLLED_BONDS];
    const md_cutoff_coefficients *cutoff[MD_UNROLLED_BONDS]; /* only if `smooth` */
    const md_angle_coefficients
        *angle[MD_UNROLLED_BONDS][MD_UNROLLED_BONDS]; /* of bond k in zeta_ij */
} md_unrolled;

/* Points at the coefficients for a central atom of species `centre`, with bonds to these
 * species. */
MD_INLINE void md_unrolled_look_up(md_unrolled *unrolled, const md_tersoff_table *table, int centre,
                                   const int *species, int count) {
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        unrolled->pair[j] = &table->pair[centre][species[j]];
        unrolled->cutoff[j] = &table->triple[centre][species[j]][species[j]].cutoff;
        MD_UNROLL
        for (int k = 0; k < count; k++)
            unrolled->angle[j][k] = &table->triple[centre][species[j]][species[k]].angle;
    }
}

/* For a single element. With the same coefficients throughout, the compiler evaluates each angle
 * once and not twice. */
MD_INLINE void md_unrolled_use_coefficients(md_unrolled *unrolled, const md_pair_coefficients *pair,
                                            const md_triple_coefficients *triple) {
    MD_UNROLL
    for (int j = 0; j < MD_UNROLLED_BONDS; j++) {
        unrolled->pair[j] = pair;
        unrolled->cutoff[j] = &triple->cutoff;
        MD_UNROLL
        for (int k = 0; k < MD_UNROLLED_BONDS; k++)
            unrolled->angle[j][k] = &triple->angle;
    }
}

/* Sets `present` for slot j, whose vector is set if the slot is `listed`. Returns whether the bond
 * is absent or unswitched. */
MD_INLINE bool md_unrolled_classify(md_unrolled *unrolled, int j, bool listed, md_real cutoff2) {
    md_real r2 = md_real_dot(unrolled->d[j], unrolled->d[j]);
    bool present = listed & (r2 < cutoff2);
    unrolled->present[j] = present ? 1 : 0;
    return !present | (r2 < unrolled->pair[j]->unswitched2);
}

typedef struct {
    md_real unit[MD_UNROLLED_BONDS][3], r[MD_UNROLLED_BONDS], inverse_r[MD_UNROLLED_BONDS];
    md_value_derivative cut[MD_UNROLLED_BONDS];
    md_real cosine[MD_UNROLLED_BONDS][MD_UNROLLED_BONDS];
    md_value_derivative g[MD_UNROLLED_BONDS][MD_UNROLLED_BONDS];
} md_unrolled_geometry;

MD_INLINE void md_unrolled_measure_bond(const md_unrolled *unrolled, bool smooth, int j,
                                        md_unrolled_geometry *s) {
    md_real r2 = md_real_dot(unrolled->d[j], unrolled->d[j]);
    s->inverse_r[j] = unrolled->present[j] * md_rsqrt(md_max(r2, MD_REAL_TINY));
    s->r[j] = r2 * s->inverse_r[j];
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        s->unit[j][c] = unrolled->d[j][c] * s->inverse_r[j];
    s->cut[j].value = unrolled->present[j];
    s->cut[j].slope = 0;
    if (smooth && unrolled->present[j] != 0 && r2 >= unrolled->pair[j]->unswitched2)
        s->cut[j] = md_cutoff(*unrolled->cutoff[j], s->r[j]);
}

MD_INLINE void md_unrolled_measure_angles(const md_unrolled *unrolled, int count,
                                          md_unrolled_geometry *s) {
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        MD_UNROLL
        for (int k = j + 1; k < count; k++) {
            s->cosine[j][k] = s->cosine[k][j] = md_real_dot(s->unit[j], s->unit[k]);
            s->g[j][k] = md_angular(*unrolled->angle[j][k], s->cosine[j][k]);
            s->g[k][j] = md_angular(*unrolled->angle[k][j], s->cosine[j][k]);
        }
    }
}

/* V of bond j and its derivatives, with by_zeta times fC if `smooth`. */
MD_INLINE md_bond_energy_derivatives md_unrolled_bond(const md_unrolled *unrolled,
                                                      const md_unrolled_geometry *s, int count,
                                                      bool smooth, int j) {
    md_real zeta = 0;
    MD_UNROLL
    for (int k = 0; k < count; k++)
        if (k != j)
            zeta = md_fma(s->cut[k].value, s->g[j][k].value, zeta);
    md_bond_energy_derivatives bond = md_bond_energy(*unrolled->pair[j], s->r[j], zeta);
    if (smooth)
        bond.by_zeta *= s->cut[j].value;
    return bond;
}

/* dU_i / dr_ij. Of the other bonds it needs only by_zeta, the unit vector and the value of fC. */
MD_INLINE void md_unrolled_gradient(const md_unrolled_geometry *s,
                                    const md_bond_energy_derivatives bond[MD_UNROLLED_BONDS],
                                    int count, bool smooth, int j, md_real gradient[3]) {
    md_real along = bond[j].by_length, by_cut = bond[j].energy, toward[MD_UNROLLED_BONDS];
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

/* Returns U_i and sets gradient[j] = dU_i / dr_ij. `count` and `smooth` should be compile-time
 * constants. Without `smooth`, every bond that is present must be unswitched. */
MD_INLINE md_real md_unrolled_energy(const md_unrolled *unrolled, int count, bool smooth,
                                     md_real gradient[][3]) {
    md_unrolled_geometry s;
    MD_UNROLL
    for (int j = 0; j < count; j++)
        md_unrolled_measure_bond(unrolled, smooth, j, &s);
    md_unrolled_measure_angles(unrolled, count, &s);

    md_real energy = 0;
    md_bond_energy_derivatives bond[MD_UNROLLED_BONDS];
    MD_UNROLL
    for (int j = 0; j < count; j++) {
        bond[j] = md_unrolled_bond(unrolled, &s, count, smooth, j);
        energy = md_fma(s.cut[j].value, bond[j].energy, energy);
    }
    MD_UNROLL
    for (int j = 0; j < count; j++)
        md_unrolled_gradient(&s, bond, count, smooth, j, gradient[j]);
    return energy;
}

#endif
