/* A NEP model as the cpu and cuda backends use it, in md_real. All that is linear is folded into
 * the network's weights: the scale factors, and the coefficients of the radial descriptors. The
 * network's inputs are therefore:
 *
 *   for each species and each k,   the sum of T_k fc over the neighbours of that species
 *   for each angular function n,   its descriptors, in the order of model.h
 *
 * where fc = (1 + cos(pi r / rc)) / 2. The table is one block of memory with no pointers in it, so
 * it can be copied to the device. */
#ifndef MD_FORCES_NEP_TABLE_H
#define MD_FORCES_NEP_TABLE_H

#include "base/real.h"
#include "forces/force.h"
#include "forces/nep/model.h"

enum {
    MD_NEP_GROUP = 3, /* angular functions that are evaluated together */
    MD_NEP_PANEL = 8, /* rows of a matrix of weights that are stored together */

    /* The loops over the spherical harmonics are compiled for this l_max, and for MD_MAX_NEP_L. */
    MD_NEP_USUAL_L = 4,
    MD_NEP_MOST_MOMENTS = MD_MAX_NEP_L * (MD_MAX_NEP_L + 2)
};

typedef struct {
    int species;
    unsigned known;                          /* a bit for each species that the model knows */
    int terms[MD_NEP_SETS];                  /* of each Chebyshev series */
    int l_max, four_body, five_body;         /* as in md_nep_sizes */
    int groups, invariants;                  /* of angular functions, and of each of those */
    int first_angular, inputs, input_panels; /* the first is an index among the inputs */
    int neurons, neuron_panels;
    int has_zbl;
} md_nep_shape;

/* Term k of the series of a group of angular functions. It is padded for the GPU's loads. */
typedef struct __attribute__((aligned(16))) {
    md_real of[4];
} md_nep_term;

/* One column of a panel of weights. */
typedef struct __attribute__((aligned(16))) {
    md_real row[MD_NEP_PANEL];
} md_nep_column;

typedef struct {
    md_real cutoff2[MD_NEP_SETS], inverse_cutoff[MD_NEP_SETS];
    md_real zbl_range2, zbl_inner, zbl_inverse_width;
    md_real zbl_height[4], zbl_rate[4]; /* for one atom's half, and in powers of 2 */
} md_nep_pair_constants;

/* The angular series follow this struct, and then the network of each species. */
typedef struct __attribute__((aligned(16))) {
    md_nep_shape shape;
    md_nep_pair_constants pair[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];
    md_real moment_weight[MD_NEP_MOST_MOMENTS]; /* of its square in q_nl */
    md_real isolated[MD_MAX_ELEMENTS];          /* -b1 */
} md_nep_table;

typedef struct {
    md_nep_column *forward;  /* [neuron panel][input] */
    md_nep_column *backward; /* [input panel][neuron], the transpose */
    md_nep_column *bias;     /* [neuron panel] -b0 */
    md_nep_column *output;   /* [neuron panel] w1 */
} md_nep_weights;

/* The number of real spherical harmonics from l = 1 up to this l. */
MD_INLINE int md_nep_moments(int l) {
    return l * (l + 2);
}

/* The place among those of the real part of (l, m). For m > 0, the imaginary part follows it. */
MD_INLINE int md_nep_moment(int l, int m) {
    return l * l - 1 + (m > 0 ? 2 * m - 1 : 0);
}

MD_INLINE int md_nep_compiled_l(const md_nep_shape *shape) {
    return shape->l_max <= MD_NEP_USUAL_L ? (int)MD_NEP_USUAL_L : (int)MD_MAX_NEP_L;
}

/* The series of a group of angular functions, for a centre of species a and a neighbour of b. */
MD_INLINE md_nep_term *md_nep_series(const md_nep_table *table, const md_nep_shape *shape, int a,
                                     int b, int group) {
    int series = (a * shape->species + b) * shape->groups + group;
    return (md_nep_term *)(table + 1) + (ptrdiff_t)series * shape->terms[MD_NEP_ANGULAR];
}

MD_INLINE ptrdiff_t md_nep_network_columns(const md_nep_shape *shape) {
    return shape->neuron_panels * (shape->inputs + 2) + shape->input_panels * shape->neurons;
}

MD_INLINE md_nep_weights md_nep_weights_of(const md_nep_table *table, const md_nep_shape *shape,
                                           int species) {
    md_nep_weights weights;
    weights.forward = (md_nep_column *)md_nep_series(table, shape, shape->species, 0, 0) +
                      species * md_nep_network_columns(shape);
    weights.backward = weights.forward + (ptrdiff_t)shape->neuron_panels * shape->inputs;
    weights.bias = weights.backward + (ptrdiff_t)shape->input_panels * shape->neurons;
    weights.output = weights.bias + shape->neuron_panels;
    return weights;
}

#endif
