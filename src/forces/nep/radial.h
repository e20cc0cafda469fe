/* The parts of NEP that depend on one distance alone, and the neurons' activation. The cpu and cuda
 * backends both compile these formulas, and those of angular.h. */
#ifndef MD_FORCES_NEP_RADIAL_H
#define MD_FORCES_NEP_RADIAL_H

#include "base/lanes.h"
#include "forces/nep/table.h"

/* The distance between an atom's consecutive inputs of the network, in md_lanes. On the GPU, those
 * of 64 atoms lie side by side. */
#ifdef __CUDACC__
enum { MD_NEP_STRIDE = 64 };
#else
enum { MD_NEP_STRIDE = 1 };
#endif

/* The radial sums take this many neighbours at once, so that their recurrences overlap. */
enum { MD_NEP_AT_ONCE = 4 };

/* sin(pi v / 2) / v if `odd`, and otherwise cos(pi v / 2), for |v| <= 1. The series gives the same
 * bits in every lane. */
MD_INLINE md_lanes md_nep_quarter_wave(md_lanes v2, int odd) {
    enum { TERMS = MD_DOUBLE ? 12 : 7 };
    double coefficient[TERMS] = {odd ? M_PI / 2 : 1}; /* folded by the compiler */
    MD_UNROLL
    for (int k = 1; k < TERMS; k++)
        coefficient[k] =
            -coefficient[k - 1] * (M_PI * M_PI / 4) / ((2 * k + odd - 1) * (2 * k + odd));
    md_lanes sum = md_lanes_of(MD_REAL(coefficient[TERMS - 1]));
    MD_UNROLL
    for (int k = TERMS - 2; k >= 0; k--)
        sum = md_lanes_fma(sum, v2, md_lanes_of(MD_REAL(coefficient[k])));
    return sum;
}

/* The basis function T_k(x) fc of one pair and its derivative by r, for k = 0, 1, ... in turn. Both
 * are exactly 0 beyond the cutoff, so listing such a pair changes no bit. */
typedef struct {
    md_lanes value, slope;
    md_lanes last_value, last_slope; /* for k - 1. T_-1 is T_1 */
    md_lanes twice_x, twice_x_slope;
} md_nep_basis;

MD_INLINE md_nep_basis md_nep_basis_begin(md_lanes r, md_real inverse_cutoff) {
    md_lanes v =
        md_lanes_min(md_lanes_fma(r, md_lanes_of(inverse_cutoff), md_lanes_of(-1)), md_lanes_of(0));
    md_lanes x = md_lanes_fma(v + v, v, md_lanes_of(-1)), x_slope = 4 * inverse_cutoff * v;
    md_lanes sine = v * md_nep_quarter_wave(v * v, 1);
    md_nep_basis basis;
    basis.value = sine * sine;
    basis.slope = MD_REAL(M_PI) * inverse_cutoff * sine * md_nep_quarter_wave(v * v, 0);
    basis.last_value = x * basis.value;
    basis.last_slope = md_lanes_fma(x, basis.slope, x_slope * basis.value);
    basis.twice_x = x + x;
    basis.twice_x_slope = x_slope + x_slope;
    return basis;
}

MD_INLINE void md_nep_basis_next(md_nep_basis *basis) {
    md_lanes value = md_lanes_fma(basis->twice_x, basis->value, -basis->last_value);
    md_lanes slope =
        md_lanes_fma(basis->twice_x, basis->slope,
                     md_lanes_fma(basis->twice_x_slope, basis->value, -basis->last_slope));
    basis->last_value = basis->value;
    basis->last_slope = basis->slope;
    basis->value = value;
    basis->slope = slope;
}

/* Adds neighbours of one species to the network's inputs for that species, in their order. */
MD_INLINE void md_nep_add_radial(md_nep_basis basis[MD_NEP_AT_ONCE], int terms, md_lanes *input) {
    for (int k = 0; k < terms; k++, input += MD_NEP_STRIDE) {
        md_lanes sum = *input;
        MD_UNROLL
        for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
            sum += basis[j].value;
            md_nep_basis_next(&basis[j]);
        }
        *input = sum;
    }
}

/* Returns one atom's half of a pair's ZBL energy, and sets its derivative by r. */
MD_INLINE md_real md_nep_zbl_half(const md_nep_pair_constants *pair, md_real r, md_real *slope) {
    md_real screened = 0, screened_slope = 0, sine, cosine;
    MD_UNROLL
    for (int k = 0; k < 4; k++) {
        md_real part = pair->zbl_height[k] * md_exp2(pair->zbl_rate[k] * r);
        screened += part;
        screened_slope = md_fma(pair->zbl_rate[k], part, screened_slope);
    }
    md_real inverse_r = md_inverse(r), energy = screened * inverse_r;
    md_real energy_slope = md_fma(MD_REAL(M_LN2), screened_slope, -energy) * inverse_r;
    md_sincospi(md_max(r - pair->zbl_inner, 0) * pair->zbl_inverse_width / 2, &sine, &cosine);
    *slope =
        cosine * (cosine * energy_slope - MD_REAL(M_PI) * pair->zbl_inverse_width * sine * energy);
    return cosine * cosine * energy;
}

/* Returns weight tanh(sum), and sets its derivative by `sum`. */
MD_INLINE md_real md_nep_activate(md_real sum, md_real weight, md_real *slope) {
    const md_real SATURATED = 40; /* tanh is 1 beyond this, and the exponential would overflow */
    md_real capped = sum > SATURATED ? SATURATED : sum;
    md_real activation = md_fma(-2, md_inverse(1 + md_exp2(MD_REAL(2 * M_LOG2E) * capped)), 1);
    *slope = weight * md_fma(-activation, activation, 1);
    return weight * activation;
}

#endif
