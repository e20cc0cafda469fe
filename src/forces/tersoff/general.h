/* The general path of the Tersoff potential. It takes any number of bonds, in the switching region
 * too, with every parameter.
 *
 * It stores two numbers for each bond and recomputes the geometry as it goes, because a GPU
 * reserves the largest stack for every thread. The file that includes this one supplies the bonds,
 * by defining struct md_general_source and md_general_bond. */
#ifndef MD_FORCES_TERSOFF_GENERAL_H
#define MD_FORCES_TERSOFF_GENERAL_H

#include "forces/tersoff/coefficients.h"

struct md_general_source;

/* Sets d = r_ij for bond j, and returns the species at its end. */
MD_INLINE int md_general_bond(const struct md_general_source *source, int j, md_real d[3]);

typedef struct {
    const struct md_general_source *source;
    const md_tersoff_table *table;
    int species, count;
    md_real *by_length, *by_zeta; /* [count], for md_general_energy to fill */
} md_general_atom;

typedef struct {
    md_real unit[3], r, inverse_r;
    int species;
} md_bond_direction;

MD_INLINE md_bond_direction md_general_direction(const md_general_atom *general, int j) {
    md_bond_direction bond;
    bond.species = md_general_bond(general->source, j, bond.unit);
    md_real r2 = md_real_dot(bond.unit, bond.unit);
    bond.inverse_r = md_rsqrt(r2);
    bond.r = r2 * bond.inverse_r;
    for (int c = 0; c < 3; c++)
        bond.unit[c] *= bond.inverse_r;
    return bond;
}

/* exp[(lambda3 x)^m] for m = 1 or 3, capped at 1e30 as in LAMMPS. */
MD_INLINE md_value_derivative md_length_factor(const md_triple_coefficients *coefficients,
                                               md_real x) {
    md_value_derivative factor = {1, 0};
    if (coefficients->lambda3 != 0) {
        md_real scaled = coefficients->lambda3 * x;
        md_real square = coefficients->m == 3 ? scaled * scaled : 1;
        factor.value = md_exp2(MD_REAL(M_LOG2E) * md_min(scaled * square, MD_REAL(30 * M_LN10)));
        factor.slope = factor.value * coefficients->m * coefficients->lambda3 * square;
    }
    return factor;
}

/* What bond k adds to zeta_ij, and its derivatives. */
typedef struct {
    md_real value, by_rij, by_rik, by_cosine;
} md_zeta_term;

MD_INLINE md_zeta_term md_general_zeta_term(const md_general_atom *general,
                                            const md_bond_direction *j,
                                            const md_bond_direction *k) {
    const md_triple_coefficients *coefficients =
        &general->table->triple[general->species][j->species][k->species];
    md_value_derivative cut = md_cutoff(coefficients->cutoff, k->r);
    md_value_derivative g = md_angular(coefficients->angle, md_real_dot(j->unit, k->unit));
    md_value_derivative length = md_length_factor(coefficients, j->r - k->r);
    md_real by_rij = cut.value * g.value * length.slope;
    md_zeta_term term = {cut.value * g.value * length.value, by_rij,
                         cut.slope * g.value * length.value - by_rij,
                         cut.value * g.slope * length.value};
    return term;
}

/* Returns U_i. */
MD_INLINE md_real md_general_energy(md_general_atom *general) {
    md_real energy = 0;
    for (int j = 0; j < general->count; j++) {
        md_bond_direction bond_j = md_general_direction(general, j);
        md_real zeta = 0;
        for (int k = 0; k < general->count; k++)
            if (k != j) {
                md_bond_direction other = md_general_direction(general, k);
                zeta += md_general_zeta_term(general, &bond_j, &other).value;
            }
        const md_tersoff_table *table = general->table;
        md_value_derivative cut = md_cutoff(
            table->triple[general->species][bond_j.species][bond_j.species].cutoff, bond_j.r);
        md_bond_energy_derivatives bond =
            md_bond_energy(table->pair[general->species][bond_j.species], bond_j.r, zeta);
        energy = md_fma(cut.value, bond.energy, energy);
        general->by_length[j] = md_fma(cut.slope, bond.energy, cut.value * bond.by_length);
        general->by_zeta[j] = cut.value * bond.by_zeta;
    }
    return energy;
}

/* dU_i / dr_ij, after md_general_energy. */
MD_INLINE void md_general_gradient(const md_general_atom *general, int j, md_real gradient[3]) {
    md_bond_direction bond_j = md_general_direction(general, j);
    md_real along = general->by_length[j], across[3] = {0, 0, 0};
    for (int k = 0; k < general->count; k++) {
        if (k == j)
            continue;
        md_bond_direction other = md_general_direction(general, k);
        md_zeta_term in_j = md_general_zeta_term(general, &bond_j, &other);
        md_zeta_term in_k = md_general_zeta_term(general, &other, &bond_j);
        md_real wj = general->by_zeta[j], wk = general->by_zeta[k];
        along += md_fma(wj, in_j.by_rij, wk * in_k.by_rik);
        md_real toward = md_fma(wj, in_j.by_cosine, wk * in_k.by_cosine) * bond_j.inverse_r;
        md_real cosine = md_real_dot(bond_j.unit, other.unit);
        for (int c = 0; c < 3; c++)
            across[c] = md_fma(toward, md_fma(-cosine, bond_j.unit[c], other.unit[c]), across[c]);
    }
    for (int c = 0; c < 3; c++)
        gradient[c] = md_fma(along, bond_j.unit[c], across[c]);
}

#endif
