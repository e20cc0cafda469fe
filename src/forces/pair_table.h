/* The pair forces as the cpu and cuda backends evaluate them, in md_real and with no pointers. */
#ifndef MD_FORCES_PAIR_TABLE_H
#define MD_FORCES_PAIR_TABLE_H

#include "base/real.h"
#include "force_formulas.h"
#include "forces/pair_terms.h"

typedef struct {
    int force;
    bool between_layers;
    md_real cutoff2, shift;
    md_real coefficient[MD_MAX_FORCE_COEFFICIENTS];
} md_pair_table_row;

typedef struct {
    uint16_t first[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS], end[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];
    md_pair_table_row row[MD_MAX_PAIR_TERMS];
} md_pair_table;

/* The table starts as zeros. */
static inline void md_pair_table_fill(md_pair_table *table, const md_pair_terms *terms) {
    for (int t = 0; t < terms->count; t++) {
        const md_pair_term *pair = &terms->item[t];
        int a = pair->species[0], b = pair->species[1];
        if (table->end[a][b] == 0)
            table->first[a][b] = table->first[b][a] = (uint16_t)t;
        table->end[a][b] = table->end[b][a] = (uint16_t)(t + 1);

        md_pair_table_row *row = &table->row[t];
        row->force = pair->term.force;
        row->between_layers = pair->between_layers;
        row->cutoff2 = MD_REAL(pow(md_force_term_cutoff(&pair->term), 2));
        row->shift = MD_REAL(pair->shift);
        for (int k = 0; k < MD_MAX_FORCE_COEFFICIENTS; k++)
            row->coefficient[k] = MD_REAL(pair->coefficient[k]);
    }
}

MD_INLINE md_real md_pair_formula(int force, const md_real *coefficient, md_real r,
                                  md_real *derivative) {
    MD_PAIR_FORCES(MD_CALL_FORMULA)
    return *derivative = MD_REAL(NAN);
}

/* Sets what atom i gets from its neighbour j at the vector d = r_j - r_i: the force, half of the
 * energy, and W_i = -(1/2) d (x) dV/dd. Returns false, and sets nothing, if no term reaches that
 * far. */
MD_INLINE bool md_pair_evaluate(const md_pair_table *table, int species, int other, bool same_layer,
                                const md_real d[3], md_real value[MD_ADDED_VALUES]) {
    md_real r2 = md_real_dot(d, d), inverse_r = md_rsqrt(r2), energy = 0, slope = 0;
    bool within = false;
    for (int t = table->first[species][other]; t < table->end[species][other]; t++) {
        const md_pair_table_row *row = &table->row[t];
        if (r2 >= row->cutoff2 || (same_layer && row->between_layers))
            continue;
        md_real derivative;
        energy +=
            md_pair_formula(row->force, row->coefficient, r2 * inverse_r, &derivative) - row->shift;
        slope += derivative;
        within = true;
    }
    if (!within)
        return false;
    slope *= inverse_r;
    value[MD_ADDED_ENERGY] = energy / 2;
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        value[MD_ADDED_FORCE + c] = slope * d[c];
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        value[MD_ADDED_VIRIAL + k] = -slope / 2 * (d[k / 3] * d[k % 3]);
    return true;
}

#endif
