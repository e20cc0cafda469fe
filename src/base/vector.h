/* Three-vectors in double precision. */
#ifndef MD_BASE_VECTOR_H
#define MD_BASE_VECTOR_H

#include "base/portable.h"

#include <math.h>
#include <stdbool.h>

/* a b + c: one operation on a GPU, and two where fma might be a slow library call. */
MD_INLINE double md_scalar_fma(double a, double b, double c) {
#ifdef __CUDA_ARCH__
    return fma(a, b, c);
#else
    return a * b + c;
#endif
}

MD_INLINE double md_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

MD_INLINE double md_norm(const double a[3]) {
    return sqrt(md_dot(a, a));
}

MD_INLINE void md_cross(const double a[3], const double b[3], double product[3]) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

/* Element i of a structure of arrays. */
MD_INLINE void md_gather(double *const arrays[3], int i, double vector[3]) {
    for (int c = 0; c < 3; c++)
        vector[c] = arrays[c][i];
}

MD_INLINE void md_scatter(double *const arrays[3], int i, const double vector[3]) {
    for (int c = 0; c < 3; c++)
        arrays[c][i] = vector[c];
}

#endif
