/* A neuroevolution potential (NEP), as a GPUMD model file gives it: Fan et al., J. Chem. Phys. 157,
 * 114801 (2022), and Song et al., Nat. Commun. 15, 10208 (2024).
 *
 * An atom's energy is a neural network of descriptors q of its neighbourhood:
 *
 *   U_i = sum_h w1[h] tanh(sum_d w0[h][d] scale[d] q[d] - b0[h]) - b1.
 *
 * The descriptors are built from radial functions, each a series of Chebyshev polynomials T_k:
 *
 *   g_n(r) = sum_k c[n][k] (T_k(2 (r / rc - 1)^2 - 1) + 1) (1 + cos(pi r / rc)) / 4.
 *
 * One set of those, with the radial cutoff, gives q_n = sum_j g_n(r_ij). Another, with the angular
 * cutoff, gives q_nl = (2 l + 1) / (4 pi) sum_jk g_n(r_ij) g_n(r_ik) P_l(cos theta_jik) for l from
 * 1 to l_max, and optionally a four-body and a five-body descriptor. q holds all q_n, then q_nl for
 * each l in turn, then the four-body descriptors, and then the five-body ones. */
#ifndef MD_FORCES_NEP_MODEL_H
#define MD_FORCES_NEP_MODEL_H

#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

/* The factors of the four-body and the five-body descriptor. */
#define MD_NEP_FOUR_BODY (-0.007499480826664)
#define MD_NEP_FIVE_BODY 0.026596810706114

typedef enum { MD_NEP_RADIAL, MD_NEP_ANGULAR, MD_NEP_SETS } md_nep_set;

/* V = sum_k height[k] exp(-rate[k] r) / r, switched off by a cosine from `inner` to `outer`. */
typedef struct {
    double inner, outer, height[4], rate[4];
    double range; /* the lesser of `outer` and the angular cutoff, or 0 without ZBL */
} md_nep_zbl;

typedef struct {
    double cutoff[MD_NEP_SETS];
    const double *c[MD_NEP_SETS]; /* for md_nep_coefficient */
    md_nep_zbl zbl;
} md_nep_pair;

typedef struct {
    const double *w0, *b0, *w1;
    double b1;
} md_nep_network;

typedef struct {
    int functions[MD_NEP_SETS], terms[MD_NEP_SETS]; /* n_max + 1, and basis_size + 1 */
    int l_max, four_body, five_body;                /* the last two are 0 or 1 */
    int neurons;
    int types; /* the elements that the file knows */
} md_nep_sizes;

typedef struct {
    md_nep_sizes size;
    double *numbers; /* all that follow the file's header. The pointers below lead into them */
    const double *scale;

    /* By the species of the system. Those that the model does not know have zeros. */
    md_nep_network network[MD_MAX_ELEMENTS];
    md_nep_pair pair[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS]; /* [centre][neighbour] */
} md_nep;

/* The descriptors that each angular function gives. */
static inline int md_nep_invariants(const md_nep_sizes *size) {
    return size->l_max + size->four_body + size->five_body;
}

static inline int md_nep_descriptors(const md_nep_sizes *size) {
    return size->functions[MD_NEP_RADIAL] +
           size->functions[MD_NEP_ANGULAR] * md_nep_invariants(size);
}

/* The place in q of one of the descriptors of angular function n. */
static inline int md_nep_angular_index(const md_nep_sizes *size, int n, int invariant) {
    return size->functions[MD_NEP_RADIAL] + invariant * size->functions[MD_NEP_ANGULAR] + n;
}

static inline double md_nep_coefficient(const md_nep_sizes *size, const md_nep_pair *pair,
                                        md_nep_set set, int n, int k) {
    return pair->c[set][(size_t)(n * size->terms[set] + k) * (size_t)(size->types * size->types)];
}

#endif
