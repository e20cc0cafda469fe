/* The angular descriptors of NEP, and their gradients. Each function g_n has the moments
 *
 *   s_nc = sum_j g_n(r_ij) Y_c(r_ij / |r_ij|),
 *
 * of which its descriptors are polynomials. One pass over the neighbours therefore does the work of
 * the double sum in model.h. `L` is md_nep_compiled_l, and must be a constant. The moments of a
 * group of functions lie one function after another. */
#ifndef MD_FORCES_NEP_ANGULAR_H
#define MD_FORCES_NEP_ANGULAR_H

#include "forces/nep/harmonics.h"
#include "forces/nep/radial.h"

/* What all groups of functions need to know about one neighbour. */
typedef struct {
    md_lanes u[3], inverse_r;
    md_nep_basis basis;
    md_nep_harmonics harmonics;
} md_nep_neighbor;

MD_INLINE void md_nep_neighbor_at(int L, const md_lanes d[3], const md_nep_pair_constants *pair,
                                  md_nep_neighbor *j) {
    md_lanes r2 = md_lanes_dot(d, d);
    j->inverse_r = md_lanes_rsqrt(r2);
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        j->u[c] = d[c] * j->inverse_r;
    j->basis = md_nep_basis_begin(r2 * j->inverse_r, pair->inverse_cutoff[MD_NEP_ANGULAR]);
    md_nep_harmonics_of(L, j->u, &j->harmonics);
}

typedef struct {
    md_lanes value[MD_NEP_GROUP], slope[MD_NEP_GROUP];
} md_nep_functions;

MD_INLINE md_nep_functions md_nep_sum_series(const md_nep_term *series, int terms,
                                             md_nep_basis basis) {
    md_nep_functions g;
    MD_UNROLL
    for (int n = 0; n < MD_NEP_GROUP; n++)
        g.value[n] = g.slope[n] = md_lanes_of(0);
    for (int k = 0; k < terms; k++) {
        const md_nep_term term = series[k];
        MD_UNROLL
        for (int n = 0; n < MD_NEP_GROUP; n++) {
            g.value[n] = md_lanes_fma(md_lanes_of(term.of[n]), basis.value, g.value[n]);
            g.slope[n] = md_lanes_fma(md_lanes_of(term.of[n]), basis.slope, g.slope[n]);
        }
        md_nep_basis_next(&basis);
    }
    return g;
}

/* Adds a neighbour to the moments of a group. */
MD_INLINE void md_nep_add_moments(int L, const md_nep_neighbor *j, const md_nep_term *series,
                                  int terms, md_lanes *s) {
    md_nep_functions g = md_nep_sum_series(series, terms, j->basis);
    MD_NEP_UNROLL
    for (int c = 0; c < md_nep_moments(L); c++) {
        MD_UNROLL
        for (int n = 0; n < MD_NEP_GROUP; n++)
            s[n * md_nep_moments(L) + c] =
                md_lanes_fma(g.value[n], j->harmonics.Y[c], s[n * md_nep_moments(L) + c]);
    }
}

/* The four-body descriptor over its factor is a cubic form in the five moments of l = 2. This sets
 * its gradient, and by Euler's theorem the form is a third of s . gradient. */
MD_INLINE void md_nep_four_body_gradient(const md_lanes s[5], md_lanes gradient[5]) {
    md_lanes a = s[0], b = s[1], c = s[2], d = s[3], e = s[4];
    gradient[0] = 81 * a * a + 54 * (b * b + c * c) - 27 * (d * d + e * e);
    gradient[1] = 108 * (b * (a + d) + c * e);
    gradient[2] = 108 * (c * (a - d) + b * e);
    gradient[3] = 54 * (b * b - c * c - a * d);
    gradient[4] = 54 * (2 * b * c - a * e);
}

/* The loops below go over all moments and ask this. With bounds that depend on l, nvcc would keep
 * the moments in local memory. */
MD_INLINE bool md_nep_has_degree(int moment, int l) {
    return moment >= md_nep_moments(l - 1) && moment < md_nep_moments(l);
}

/* Sets the network's inputs for one function, from its moments. */
MD_INLINE void md_nep_describe(int L, const md_nep_table *table, const md_nep_shape *shape,
                               const md_lanes *s, md_lanes *input) {
    MD_NEP_UNROLL
    for (int l = 1; l <= L; l++) {
        md_lanes sum = md_lanes_of(0);
        MD_NEP_UNROLL
        for (int c = 0; c < md_nep_moments(L); c++)
            if (md_nep_has_degree(c, l))
                sum = md_lanes_fma(table->moment_weight[c] * s[c], s[c], sum);
        if (l <= shape->l_max)
            *input = sum, input += MD_NEP_STRIDE;
    }
    if (shape->four_body) {
        md_lanes gradient[5], sum = md_lanes_of(0);
        md_nep_four_body_gradient(&s[3], gradient);
        MD_UNROLL
        for (int c = 0; c < 5; c++)
            sum = md_lanes_fma(s[3 + c], gradient[c], sum);
        *input = MD_REAL(MD_NEP_FOUR_BODY / 3) * sum, input += MD_NEP_STRIDE;
    }
    if (shape->five_body)
        *input = MD_REAL(MD_NEP_FIVE_BODY) * md_lanes_dot(s, s) * md_lanes_dot(s, s);
}

/* Replaces the moments of one function with the derivatives of U_i by them. `by_input` has the
 * derivatives by that function's inputs of the network. */
MD_INLINE void md_nep_differentiate_moments(int L, const md_nep_table *table,
                                            const md_nep_shape *shape, const md_lanes *by_input,
                                            md_lanes *s) {
    md_lanes four = md_lanes_of(0), five = md_lanes_of(0), added[8];
    if (shape->four_body)
        four = MD_REAL(MD_NEP_FOUR_BODY) * by_input[(ptrdiff_t)shape->l_max * MD_NEP_STRIDE];
    if (shape->five_body)
        five = MD_REAL(4 * MD_NEP_FIVE_BODY) * md_lanes_dot(s, s) *
               by_input[(ptrdiff_t)(shape->invariants - 1) * MD_NEP_STRIDE];
    md_nep_four_body_gradient(&s[3], &added[3]);
    MD_UNROLL
    for (int c = 0; c < 8; c++)
        added[c] = c < 3 ? five * s[c] : four * added[c];
    MD_NEP_UNROLL
    for (int l = 1; l <= L; l++) {
        md_lanes twice =
            l <= shape->l_max ? 2 * by_input[(ptrdiff_t)(l - 1) * MD_NEP_STRIDE] : md_lanes_of(0);
        MD_NEP_UNROLL
        for (int c = 0; c < md_nep_moments(L); c++)
            if (md_nep_has_degree(c, l))
                s[c] *= table->moment_weight[c] * twice;
    }
    MD_UNROLL
    for (int c = 0; c < 8; c++)
        s[c] += added[c];
}

/* The derivatives of U_i by one neighbour's distance, and by each of its harmonics. */
typedef struct {
    md_lanes by_r, by_Y[MD_NEP_MOST_MOMENTS];
} md_nep_neighbor_sums;

/* Adds the part of one group, or with `first` starts the sums from it. */
MD_INLINE void md_nep_add_group(int L, const md_nep_neighbor *j, const md_nep_term *series,
                                int terms, const md_lanes *by_s, bool first,
                                md_nep_neighbor_sums *sums) {
    md_nep_functions g = md_nep_sum_series(series, terms, j->basis);
    md_lanes by_g[MD_NEP_GROUP] = {md_lanes_of(0)};
    MD_NEP_UNROLL
    for (int c = 0; c < md_nep_moments(L); c++) {
        md_lanes by_Y = first ? md_lanes_of(0) : sums->by_Y[c];
        MD_UNROLL
        for (int n = 0; n < MD_NEP_GROUP; n++) {
            by_Y = md_lanes_fma(by_s[n * md_nep_moments(L) + c], g.value[n], by_Y);
            by_g[n] = md_lanes_fma(by_s[n * md_nep_moments(L) + c], j->harmonics.Y[c], by_g[n]);
        }
        sums->by_Y[c] = by_Y;
    }
    sums->by_r = first ? md_lanes_dot(by_g, g.slope) : sums->by_r + md_lanes_dot(by_g, g.slope);
}

/* Sets dU_i / dr_ij. Only the part of the harmonics' gradient across the bond turns it. */
MD_INLINE void md_nep_angular_gradient(int L, const md_nep_neighbor *j,
                                       const md_nep_neighbor_sums *sums, md_lanes gradient[3]) {
    md_lanes by_u[3];
    md_nep_harmonics_gradient(L, &j->harmonics, sums->by_Y, by_u);
    md_lanes along = md_lanes_fma(-j->inverse_r, md_lanes_dot(by_u, j->u), sums->by_r);
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        gradient[c] = md_lanes_fma(along, j->u[c], by_u[c] * j->inverse_r);
}

#endif
