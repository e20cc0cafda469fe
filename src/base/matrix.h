/* 3 x 3 matrices in double precision, passed by value. */
#ifndef MD_BASE_MATRIX_H
#define MD_BASE_MATRIX_H

#include "base/vector.h"

typedef struct {
    double at[3][3];
} md_matrix;

MD_INLINE md_matrix md_matrix_diagonal(double value) {
    md_matrix m = {{{value, 0, 0}, {0, value, 0}, {0, 0, value}}};
    return m;
}

/* u (x) w */
MD_INLINE md_matrix md_matrix_dyad(const double u[3], const double w[3]) {
    md_matrix m;
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        m.at[k / 3][k % 3] = u[k / 3] * w[k % 3];
    return m;
}

MD_INLINE md_matrix md_matrix_scale(double factor, md_matrix a) {
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        a.at[k / 3][k % 3] *= factor;
    return a;
}

/* a + factor b */
MD_INLINE md_matrix md_matrix_add(md_matrix a, double factor, md_matrix b) {
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        a.at[k / 3][k % 3] = md_scalar_fma(factor, b.at[k / 3][k % 3], a.at[k / 3][k % 3]);
    return a;
}

MD_INLINE md_matrix md_matrix_less_identity(md_matrix a) {
    MD_UNROLL
    for (int k = 0; k < 3; k++)
        a.at[k][k] -= 1;
    return a;
}

MD_INLINE md_matrix md_matrix_transpose(md_matrix a) {
    md_matrix m;
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        m.at[k / 3][k % 3] = a.at[k % 3][k / 3];
    return m;
}

MD_INLINE md_matrix md_matrix_product(md_matrix a, md_matrix b) {
    md_matrix m;
    MD_UNROLL
    for (int k = 0; k < 9; k++) {
        const double *row = a.at[k / 3];
        m.at[k / 3][k % 3] = md_scalar_fma(
            row[2], b.at[2][k % 3], md_scalar_fma(row[1], b.at[1][k % 3], row[0] * b.at[0][k % 3]));
    }
    return m;
}

/* The sum of a_ij b_ij. */
MD_INLINE double md_matrix_contract(md_matrix a, md_matrix b) {
    double rows[3] = {0, 0, 0};
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        rows[k / 3] = md_scalar_fma(a.at[k / 3][k % 3], b.at[k / 3][k % 3], rows[k / 3]);
    return rows[0] + rows[1] + rows[2];
}

MD_INLINE double md_matrix_trace(md_matrix a) {
    return a.at[0][0] + a.at[1][1] + a.at[2][2];
}

MD_INLINE double md_matrix_determinant(md_matrix a) {
    double normal[3];
    md_cross(a.at[1], a.at[2], normal);
    return md_dot(a.at[0], normal);
}

MD_INLINE md_matrix md_matrix_inverse(md_matrix a) {
    md_matrix cofactors;
    MD_UNROLL
    for (int k = 0; k < 3; k++)
        md_cross(a.at[(k + 1) % 3], a.at[(k + 2) % 3], cofactors.at[k]);
    return md_matrix_scale(1 / md_dot(a.at[0], cofactors.at[0]), md_matrix_transpose(cofactors));
}

/* Replaces v with a v. */
MD_INLINE void md_matrix_apply(const md_matrix *a, double v[3]) {
    const double old[3] = {v[0], v[1], v[2]};
    MD_UNROLL
    for (int k = 0; k < 3; k++)
        v[k] = md_dot(a->at[k], old);
}

/* Whether |a v| > bound |v| for every v, by Sylvester's criterion. */
MD_INLINE bool md_matrix_stretches_above(md_matrix a, double bound) {
    md_matrix c = md_matrix_add(md_matrix_product(md_matrix_transpose(a), a), -bound * bound,
                                md_matrix_diagonal(1));
    return c.at[0][0] > 0 && c.at[0][0] * c.at[1][1] > c.at[0][1] * c.at[1][0] &&
           md_matrix_determinant(c) > 0;
}

/* A lower bound on |a v| / |v|, within 1e-6 if it is under 1. */
MD_INLINE double md_matrix_least_stretch(md_matrix a) {
    double bound = 0, step = 1;
    for (int bit = 0; bit < 20; bit++) {
        step /= 2;
        bound += md_matrix_stretches_above(a, bound + step) ? step : 0;
    }
    return bound;
}

#endif
