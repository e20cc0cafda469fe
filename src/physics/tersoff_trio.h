/* The energy of an atom with up to three plain bonds: nearly every atom of a sheet, at an edge or
 * a vacancy too. No branch, so it stays in registers on a GPU and vectorises on a CPU.
 *
 * An absent bond adds exact zeros, and sums run in the order of the bonds. So the result does not
 * depend on which of the three places is empty, and hence not on when the lists were built. */
#ifndef MD_PHYSICS_TERSOFF_TRIO_H
#define MD_PHYSICS_TERSOFF_TRIO_H

#include "physics/tersoff_terms.h"

typedef struct {
    md_real d[3][3];    /* r_ij of each bond */
    md_real present[3]; /* 1 or 0 */
    md_pair_terms pair[3];
    md_angle_terms angle;
} md_trio;

/* Returns U_i and sets gradient[j] = dU_i / dr_ij. */
MD_INLINE md_real md_trio_energy(const md_trio *trio, md_real gradient[3][3]) {
    md_real r[3], inverse_r[3], unit[3][3];
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        md_real r2 = md_real_dot(trio->d[j], trio->d[j]);
        inverse_r[j] = trio->present[j] * md_rsqrt(md_max(r2, MD_REAL_TINY));
        r[j] = r2 * inverse_r[j];
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            unit[j][c] = trio->d[j][c] * inverse_r[j];
    }

    /* The angles are 0-1, 0-2 and 1-2, so the angle between bonds j and k is number j + k - 1. */
    md_real cosine[3];
    md_curve g[3];
    MD_UNROLL
    for (int a = 0; a < 3; a++) {
        cosine[a] = md_real_dot(unit[a == 2], unit[1 + (a > 0)]);
        g[a] = md_angular(&trio->angle, cosine[a]);
    }

    md_real energy = 0;
    md_bond_terms bond[3];
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        int k = j == 0, l = 1 + (j < 2); /* the other two, in order */
        md_real zeta =
            md_fma(trio->present[l], g[j + l - 1].value, trio->present[k] * g[j + k - 1].value);
        bond[j] = md_bond_energy(&trio->pair[j], r[j], zeta);
        energy = md_fma(trio->present[j], bond[j].energy, energy);
    }

    md_real by_cosine[3];
    MD_UNROLL
    for (int a = 0; a < 3; a++)
        by_cosine[a] = (bond[a == 2].by_zeta + bond[1 + (a > 0)].by_zeta) * g[a].slope;

    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        int k = j == 0, l = 1 + (j < 2);
        md_real toward_k = by_cosine[j + k - 1] * inverse_r[j];
        md_real toward_l = by_cosine[j + l - 1] * inverse_r[j];
        md_real along = md_fma(-toward_l, cosine[j + l - 1],
                               md_fma(-toward_k, cosine[j + k - 1], bond[j].by_length));
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            gradient[j][c] =
                md_fma(toward_l, unit[l][c], md_fma(toward_k, unit[k][c], along * unit[j][c]));
    }
    return energy;
}

#endif
