/* The energy of any atom: any number of bonds, in the cutoff zone too, with every parameter.
 *
 * It stores two numbers a bond and asks for the geometry again as it goes, because a GPU reserves
 * the largest stack for every thread. The including file says where bonds come from: it defines
 * struct md_crowd_source and md_crowd_bond. */
#ifndef MD_FORCES_TERSOFF_GENERAL_H
#define MD_FORCES_TERSOFF_GENERAL_H

#include "forces/tersoff/coefficients.h"

struct md_crowd_source;

/* Sets d = r_ij for bond j, and returns the species at its end. */
MD_INLINE int md_crowd_bond(const struct md_crowd_source *source, int j, md_real d[3]);

typedef struct {
    const struct md_crowd_source *source;
    const md_tersoff_table *table;
    int species, count;
    md_real *by_length, *by_zeta; /* [count], for md_crowd_energy to fill */
} md_crowd;

typedef struct {
    md_real unit[3], r, inverse_r;
    int species;
} md_arm;

MD_INLINE md_arm md_crowd_arm(const md_crowd *crowd, int j) {
    md_arm arm;
    arm.species = md_crowd_bond(crowd->source, j, arm.unit);
    md_real r2 = md_real_dot(arm.unit, arm.unit);
    arm.inverse_r = md_rsqrt(r2);
    arm.r = r2 * arm.inverse_r;
    for (int c = 0; c < 3; c++)
        arm.unit[c] *= arm.inverse_r;
    return arm;
}

/* exp[(lambda3 x)^m] for m = 1 or 3, capped at 1e30 as in LAMMPS. */
MD_INLINE md_curve md_length_factor(const md_triple_terms *terms, md_real x) {
    md_curve factor = {1, 0};
    if (terms->lambda3 != 0) {
        md_real scaled = terms->lambda3 * x;
        md_real square = terms->m == 3 ? scaled * scaled : 1;
        factor.value = md_exp2(MD_REAL(M_LOG2E) * md_min(scaled * square, MD_REAL(30 * M_LN10)));
        factor.slope = factor.value * terms->m * terms->lambda3 * square;
    }
    return factor;
}

/* What bond k adds to zeta_ij, and its derivatives. */
typedef struct {
    md_real value, by_rij, by_rik, by_cosine;
} md_zeta_term;

MD_INLINE md_zeta_term md_crowd_zeta_term(const md_crowd *crowd, const md_arm *j, const md_arm *k) {
    const md_triple_terms *terms = &crowd->table->triple[crowd->species][j->species][k->species];
    md_curve cut = md_cutoff(terms->cutoff, k->r);
    md_curve g = md_angular(terms->angle, md_real_dot(j->unit, k->unit));
    md_curve length = md_length_factor(terms, j->r - k->r);
    md_real by_rij = cut.value * g.value * length.slope;
    md_zeta_term term = {cut.value * g.value * length.value, by_rij,
                         cut.slope * g.value * length.value - by_rij,
                         cut.value * g.slope * length.value};
    return term;
}

/* Returns U_i. */
MD_INLINE md_real md_crowd_energy(md_crowd *crowd) {
    md_real energy = 0;
    for (int j = 0; j < crowd->count; j++) {
        md_arm arm = md_crowd_arm(crowd, j);
        md_real zeta = 0;
        for (int k = 0; k < crowd->count; k++)
            if (k != j) {
                md_arm other = md_crowd_arm(crowd, k);
                zeta += md_crowd_zeta_term(crowd, &arm, &other).value;
            }
        const md_tersoff_table *table = crowd->table;
        md_curve cut =
            md_cutoff(table->triple[crowd->species][arm.species][arm.species].cutoff, arm.r);
        md_bond_terms bond = md_bond_energy(table->pair[crowd->species][arm.species], arm.r, zeta);
        energy = md_fma(cut.value, bond.energy, energy);
        crowd->by_length[j] = md_fma(cut.slope, bond.energy, cut.value * bond.by_length);
        crowd->by_zeta[j] = cut.value * bond.by_zeta;
    }
    return energy;
}

/* dU_i / dr_ij, after md_crowd_energy. */
MD_INLINE void md_crowd_gradient(const md_crowd *crowd, int j, md_real gradient[3]) {
    md_arm arm = md_crowd_arm(crowd, j);
    md_real along = crowd->by_length[j], across[3] = {0, 0, 0};
    for (int k = 0; k < crowd->count; k++) {
        if (k == j)
            continue;
        md_arm other = md_crowd_arm(crowd, k);
        md_zeta_term in_j = md_crowd_zeta_term(crowd, &arm, &other);
        md_zeta_term in_k = md_crowd_zeta_term(crowd, &other, &arm);
        md_real wj = crowd->by_zeta[j], wk = crowd->by_zeta[k];
        along += md_fma(wj, in_j.by_rij, wk * in_k.by_rik);
        md_real toward = md_fma(wj, in_j.by_cosine, wk * in_k.by_cosine) * arm.inverse_r;
        md_real cosine = md_real_dot(arm.unit, other.unit);
        for (int c = 0; c < 3; c++)
            across[c] = md_fma(toward, md_fma(-cosine, arm.unit[c], other.unit[c]), across[c]);
    }
    for (int c = 0; c < 3; c++)
        gradient[c] = md_fma(along, arm.unit[c], across[c]);
}

#endif
