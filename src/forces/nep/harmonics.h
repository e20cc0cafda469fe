/* Spherical harmonics of a unit vector (x, y, z), not normalised: Y_lm = Z_lm(z) (x + i y)^m. Z_lm
 * is the mth derivative of the Legendre polynomial P_l, scaled to a leading coefficient of 1. Its
 * own derivative is then (l - m) Z_l,m+1.
 *
 * `L` must be a constant in these functions, so that their loops unroll. */
#ifndef MD_FORCES_NEP_HARMONICS_H
#define MD_FORCES_NEP_HARMONICS_H

#include "base/lanes.h"
#include "forces/nep/table.h"

/* The CPU's compiler unrolls short loops by itself, and the long ones would only fill its cache. */
#ifdef __CUDACC__
#define MD_NEP_UNROLL MD_UNROLL
#else
#define MD_NEP_UNROLL
#endif

typedef struct {
    md_lanes Z[MD_MAX_NEP_L + 1][MD_MAX_NEP_L + 1];
    md_lanes real[MD_MAX_NEP_L + 1], imaginary[MD_MAX_NEP_L + 1]; /* of (x + i y)^m */
    md_lanes Y[MD_NEP_MOST_MOMENTS];                              /* by md_nep_moment */
} md_nep_harmonics;

MD_INLINE void md_nep_harmonics_of(int L, const md_lanes u[3], md_nep_harmonics *h) {
    h->real[0] = md_lanes_of(1), h->imaginary[0] = md_lanes_of(0);
    h->real[1] = u[0], h->imaginary[1] = u[1];
    MD_NEP_UNROLL
    for (int m = 2; m <= L; m++) {
        h->real[m] = md_lanes_fma(h->real[m - 1], u[0], -(h->imaginary[m - 1] * u[1]));
        h->imaginary[m] = md_lanes_fma(h->real[m - 1], u[1], h->imaginary[m - 1] * u[0]);
    }
    h->Z[0][0] = md_lanes_of(1);
    MD_NEP_UNROLL
    for (int l = 1; l <= L; l++) {
        h->Z[l][l] = md_lanes_of(1), h->Z[l][l - 1] = u[2];
        MD_NEP_UNROLL
        for (int m = 0; m < l - 1; m++) {
            md_real factor =
                MD_REAL((1 - l - m) * (l - 1 - m)) / MD_REAL((2 * l - 1) * (2 * l - 3));
            h->Z[l][m] = md_lanes_fma(u[2], h->Z[l - 1][m], factor * h->Z[l - 2][m]);
        }
        h->Y[md_nep_moment(l, 0)] = h->Z[l][0];
        MD_NEP_UNROLL
        for (int m = 1; m <= l; m++) {
            h->Y[md_nep_moment(l, m)] = h->Z[l][m] * h->real[m];
            h->Y[md_nep_moment(l, m) + 1] = h->Z[l][m] * h->imaginary[m];
        }
    }
}

/* Sets the gradient of sum_c weight[c] Y[c], with x, y and z taken to be independent. */
MD_INLINE void md_nep_harmonics_gradient(int L, const md_nep_harmonics *h, const md_lanes *weight,
                                         md_lanes gradient[3]) {
    gradient[0] = gradient[1] = gradient[2] = md_lanes_of(0);
    MD_NEP_UNROLL
    for (int l = 1; l <= L; l++)
        gradient[2] =
            md_lanes_fma(weight[md_nep_moment(l, 0)], MD_REAL(l) * h->Z[l][1], gradient[2]);
    MD_NEP_UNROLL
    for (int m = 1; m <= L; m++) {
        /* The factors of the real and the imaginary part of (x + i y)^m, and their slopes in z. */
        md_lanes a = weight[md_nep_moment(m, m)], b = weight[md_nep_moment(m, m) + 1];
        md_lanes a_slope = md_lanes_of(0), b_slope = md_lanes_of(0);
        MD_NEP_UNROLL
        for (int l = m + 1; l <= L; l++) {
            const md_lanes *part = &weight[md_nep_moment(l, m)];
            md_lanes slope = MD_REAL(l - m) * h->Z[l][m + 1];
            a = md_lanes_fma(part[0], h->Z[l][m], a);
            b = md_lanes_fma(part[1], h->Z[l][m], b);
            a_slope = md_lanes_fma(part[0], slope, a_slope);
            b_slope = md_lanes_fma(part[1], slope, b_slope);
        }
        md_lanes real = MD_REAL(m) * h->real[m - 1], imaginary = MD_REAL(m) * h->imaginary[m - 1];
        gradient[0] = md_lanes_fma(a, real, md_lanes_fma(b, imaginary, gradient[0]));
        gradient[1] = md_lanes_fma(b, real, md_lanes_fma(-a, imaginary, gradient[1]));
        gradient[2] =
            md_lanes_fma(a_slope, h->real[m], md_lanes_fma(b_slope, h->imaginary[m], gradient[2]));
    }
}

#endif
