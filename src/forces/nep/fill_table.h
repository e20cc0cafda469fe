/* Fills an md_nep_table from a model, on the host. */
#ifndef MD_FORCES_NEP_FILL_TABLE_H
#define MD_FORCES_NEP_FILL_TABLE_H

#include "forces/nep/table.h"

static inline md_nep_shape md_nep_shape_of(const md_bonded *bonded) {
    const md_nep *nep = (const md_nep *)bonded->parameters;
    const md_nep_sizes *size = &nep->size;
    md_nep_shape shape = {0};
    shape.species = bonded->elements.count;
    shape.known = bonded->species;
    memcpy(shape.terms, size->terms, sizeof shape.terms);
    shape.l_max = size->l_max;
    shape.four_body = size->four_body;
    shape.five_body = size->five_body;
    shape.groups = (size->functions[MD_NEP_ANGULAR] - 1) / MD_NEP_GROUP + 1;
    shape.invariants = md_nep_invariants(size);
    shape.first_angular = shape.species * shape.terms[MD_NEP_RADIAL];
    shape.inputs = shape.first_angular + shape.groups * MD_NEP_GROUP * shape.invariants;
    shape.input_panels = (shape.inputs - 1) / MD_NEP_PANEL + 1;
    shape.neurons = size->neurons;
    shape.neuron_panels = (shape.neurons - 1) / MD_NEP_PANEL + 1;
    for (int a = 0; a < shape.species; a++)
        shape.has_zbl |= nep->pair[a][a].zbl.range > 0;
    return shape;
}

static inline size_t md_nep_table_bytes(const md_bonded *bonded) {
    md_nep_shape shape = md_nep_shape_of(bonded);
    int terms = shape.species * shape.species * shape.groups * shape.terms[MD_NEP_ANGULAR];
    return sizeof(md_nep_table) + (size_t)terms * sizeof(md_nep_term) +
           (size_t)(shape.species * md_nep_network_columns(&shape)) * sizeof(md_nep_column);
}

/* The coefficient of T_k fc in g_n. The model's basis is (T_k + 1) fc / 2, and T_0 is 1. */
static inline double md_nep_folded(const md_nep_sizes *size, const md_nep_pair *pair,
                                   md_nep_set set, int n, int k) {
    double sum = md_nep_coefficient(size, pair, set, n, k);
    for (int other = 0; k == 0 && other < size->terms[set]; other++)
        sum += md_nep_coefficient(size, pair, set, n, other);
    return sum / 2;
}

static inline void md_nep_fill_pair(md_nep_table *table, const md_nep *nep, int a, int b) {
    const md_nep_pair *pair = &nep->pair[a][b];
    md_nep_pair_constants *to = &table->pair[a][b];
    for (int set = 0; set < MD_NEP_SETS; set++) {
        to->cutoff2[set] = MD_REAL(pair->cutoff[set] * pair->cutoff[set]);
        to->inverse_cutoff[set] = MD_REAL(1 / pair->cutoff[set]);
    }
    for (int n = 0; n < nep->size.functions[MD_NEP_ANGULAR]; n++)
        for (int k = 0; k < nep->size.terms[MD_NEP_ANGULAR]; k++)
            md_nep_series(table, &table->shape, a, b, n / MD_NEP_GROUP)[k].of[n % MD_NEP_GROUP] =
                MD_REAL(md_nep_folded(&nep->size, pair, MD_NEP_ANGULAR, n, k));
    if (pair->zbl.range == 0)
        return;
    to->zbl_range2 = MD_REAL(pair->zbl.range * pair->zbl.range);
    to->zbl_inner = MD_REAL(pair->zbl.inner);
    to->zbl_inverse_width = MD_REAL(1 / (pair->zbl.outer - pair->zbl.inner));
    for (int k = 0; k < 4; k++) {
        to->zbl_height[k] = MD_REAL(pair->zbl.height[k] / 2);
        to->zbl_rate[k] = MD_REAL(-pair->zbl.rate[k] * M_LOG2E);
    }
}

/* The weight of one of the table's inputs, for the neuron whose weights in the model are w0. */
static inline double md_nep_input_weight(const md_nep *nep, const md_nep_shape *shape, int species,
                                         const double *w0, int input) {
    if (input >= shape->first_angular) {
        int n = (input - shape->first_angular) / shape->invariants;
        int d =
            md_nep_angular_index(&nep->size, n, (input - shape->first_angular) % shape->invariants);
        return n < nep->size.functions[MD_NEP_ANGULAR] ? w0[d] * nep->scale[d] : 0;
    }
    int other = input / shape->terms[MD_NEP_RADIAL], k = input % shape->terms[MD_NEP_RADIAL];
    double sum = 0;
    for (int n = 0; shape->known >> other & 1 && n < nep->size.functions[MD_NEP_RADIAL]; n++)
        sum += w0[n] * nep->scale[n] *
               md_nep_folded(&nep->size, &nep->pair[species][other], MD_NEP_RADIAL, n, k);
    return sum;
}

static inline void md_nep_fill_network(md_nep_table *table, const md_nep *nep, int species) {
    const md_nep_shape *shape = &table->shape;
    const md_nep_network *network = &nep->network[species];
    md_nep_weights to = md_nep_weights_of(table, shape, species);
    table->isolated[species] = MD_REAL(-network->b1);
    for (int h = 0; h < shape->neurons; h++) {
        const double *w0 = network->w0 + (ptrdiff_t)h * md_nep_descriptors(&nep->size);
        to.bias[h / MD_NEP_PANEL].row[h % MD_NEP_PANEL] = MD_REAL(-network->b0[h]);
        to.output[h / MD_NEP_PANEL].row[h % MD_NEP_PANEL] = MD_REAL(network->w1[h]);
        for (int d = 0; d < shape->inputs; d++) {
            md_real weight = MD_REAL(md_nep_input_weight(nep, shape, species, w0, d));
            to.forward[h / MD_NEP_PANEL * shape->inputs + d].row[h % MD_NEP_PANEL] = weight;
            to.backward[d / MD_NEP_PANEL * shape->neurons + h].row[d % MD_NEP_PANEL] = weight;
        }
    }
}

/* From the addition theorem, for the harmonics of harmonics.h. `leading` is the leading coefficient
 * of the mth derivative of P_l, and `ratio` is (l - m)! / (l + m)!. */
static inline void md_nep_fill_moment_weights(md_nep_table *table) {
    for (int l = 1; l <= MD_MAX_NEP_L; l++) {
        double leading = 1, ratio = 1;
        for (int k = 1; k <= l; k++)
            leading *= (2.0 * k - 1) / k;
        for (int m = 0; m <= l; m++) {
            double weight = (2 * l + 1) / (4 * M_PI) * (m > 0 ? 2 : 1) * ratio * leading * leading;
            for (int part = 0; part <= (m > 0); part++)
                table->moment_weight[md_nep_moment(l, m) + part] = MD_REAL(weight);
            leading *= l - m;
            ratio /= fmax((l - m) * (l + m + 1), 1);
        }
    }
}

/* The table has md_nep_table_bytes, and starts as zeros. */
static inline void md_nep_table_fill(md_nep_table *table, const md_bonded *bonded) {
    const md_nep *nep = (const md_nep *)bonded->parameters;
    table->shape = md_nep_shape_of(bonded);
    md_nep_fill_moment_weights(table);
    for (int a = 0; a < bonded->elements.count; a++) {
        if (!md_bonded_sees(bonded, a))
            continue;
        md_nep_fill_network(table, nep, a);
        for (int b = 0; b < bonded->elements.count; b++)
            if (md_bonded_sees(bonded, b))
                md_nep_fill_pair(table, nep, a, b);
    }
}

#endif
