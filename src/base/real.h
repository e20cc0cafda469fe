/* The arithmetic type of the fast backends, and its few functions.
 *
 * Code that includes this is compiled twice, with MD_DOUBLE 0 and 1. Contraction is off, so a
 * formula rounds the same way wherever it is inlined: each fused multiply-add is written out. */
#ifndef MD_BASE_REAL_H
#define MD_BASE_REAL_H

#include "base/portable.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if MD_DOUBLE
typedef double md_real;
typedef uint64_t md_real_bits;
#define MD_LIBM(function) function
#define MD_REAL_TINY 1e-290
enum { MD_MANTISSA_BITS = 52, MD_EXPONENT_BIAS = 1023, MD_EXP_TERMS = 13, MD_LOG_TERMS = 10 };
#else
typedef float md_real;
typedef uint32_t md_real_bits;
#define MD_LIBM(function) function##f
#define MD_REAL_TINY 1e-30F
enum { MD_MANTISSA_BITS = 23, MD_EXPONENT_BIAS = 127, MD_EXP_TERMS = 8, MD_LOG_TERMS = 5 };
#endif

#define MD_REAL(x) ((md_real)(x))

MD_INLINE md_real md_fma(md_real a, md_real b, md_real c) {
#if defined(__CUDA_ARCH__) || defined(FP_FAST_FMA)
    return MD_LIBM(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

MD_INLINE md_real md_max(md_real a, md_real b) {
    return a > b ? a : b;
}

MD_INLINE md_real md_min(md_real a, md_real b) {
    return a < b ? a : b;
}

/* Clamps x to the range from 0 to 1, which is free on a GPU. */
MD_INLINE md_real md_saturate(md_real x) {
#if defined(__CUDA_ARCH__) && !MD_DOUBLE
    return __saturatef(x);
#else
    return md_min(md_max(x, 0), 1);
#endif
}

MD_INLINE md_real md_real_dot(const md_real a[3], const md_real b[3]) {
    return md_fma(a[2], b[2], md_fma(a[1], b[1], a[0] * b[0]));
}

/* y += a x */
MD_INLINE void md_real_axpy(md_real a, const md_real x[3], md_real y[3]) {
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        y[c] = md_fma(a, x[c], y[c]);
}

MD_INLINE void md_real_scale(md_real a, const md_real x[3], md_real scaled[3]) {
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        scaled[c] = a * x[c];
}

/* Replaces d with F d. `strain` is F less the identity, row by row. */
MD_INLINE void md_deform(const md_real strain[9], md_real d[3]) {
    const md_real old[3] = {d[0], d[1], d[2]};
    MD_UNROLL
    for (size_t c = 0; c < 3; c++)
        d[c] = old[c] + md_real_dot(&strain[3 * c], old);
}

/* One of the GPU's fp32 approximations, which are good to an ulp or two. */
#define MD_RETURN_APPROXIMATION(operation, x)                                                      \
    float result;                                                                                  \
    asm(operation ".approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));                              \
    return result

/* 1 / x, for x that is neither tiny nor huge. */
MD_INLINE md_real md_inverse(md_real x) {
#if defined(__CUDA_ARCH__) && MD_DOUBLE
    double rough; /* good to 20 bits, which one cubic step triples */
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    double error = fma(-x, rough, 1.0);
    return fma(rough, fma(error, error, error), rough);
#elif defined(__CUDA_ARCH__)
    MD_RETURN_APPROXIMATION("rcp", x);
#else
    return 1 / x;
#endif
}

MD_INLINE md_real md_rsqrt(md_real x) {
#if defined(__CUDA_ARCH__) && MD_DOUBLE
    double rough;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    double error = fma(-x * rough, rough, 1.0);
    return fma(rough * error, fma(error, 0.375, 0.5), rough);
#elif defined(__CUDA_ARCH__)
    MD_RETURN_APPROXIMATION("rsqrt", x);
#else
    return 1 / MD_LIBM(sqrt)(x);
#endif
}

/* The sine and cosine of pi x. */
MD_INLINE void md_sincospi(md_real x, md_real *sine, md_real *cosine) {
#ifdef __CUDA_ARCH__
    MD_LIBM(sincospi)(x, sine, cosine);
#else
    *cosine = MD_LIBM(cos)(MD_REAL(M_PI) * x);
    *sine = MD_LIBM(sin)(MD_REAL(M_PI) * x);
#endif
}

MD_INLINE md_real_bits md_bits_of(md_real x) {
    md_real_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

MD_INLINE md_real md_real_of(md_real_bits bits) {
    md_real x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Adding this to a small number rounds it to an integer, which then stands in the sum's low bits.
 */
#define MD_ROUNDER MD_REAL((md_real_bits)3 << (MD_MANTISSA_BITS - 1))

/* The GPU has fp32 exp2 and log2 in hardware. Elsewhere they are series with no branch or table:
 * they vectorise, and unlike a vector math library they give the same bits in every lane. */

/* Raises x to the least exponent of a normal number. A GPU compares only the high words, which
 * takes one instruction in place of six. */
MD_INLINE md_real md_limit_exponent(md_real x) {
#if defined(__CUDA_ARCH__) && MD_DOUBLE
    unsigned high =
        min(unsigned(__double2hiint(x)), unsigned(__double2hiint(1 - MD_EXPONENT_BIAS)));
    return __hiloint2double(int(high), __double2loint(x));
#else
    return md_max(x, 1 - MD_EXPONENT_BIAS);
#endif
}

/* For x under the exponent bias. */
MD_INLINE md_real md_exp2(md_real x) {
#if defined(__CUDA_ARCH__) && !MD_DOUBLE
    MD_RETURN_APPROXIMATION("ex2", x);
#else
    x = md_limit_exponent(x);
    md_real rounded = x + MD_ROUNDER;
    md_real fraction = x - (rounded - MD_ROUNDER);

    double coefficient[MD_EXP_TERMS] = {1}; /* (ln 2)^k / k!, folded by the compiler */
    MD_UNROLL
    for (int k = 1; k < MD_EXP_TERMS; k++)
        coefficient[k] = coefficient[k - 1] * M_LN2 / k;
    md_real sum = MD_REAL(coefficient[MD_EXP_TERMS - 1]);
    MD_UNROLL
    for (int k = MD_EXP_TERMS - 2; k >= 0; k--)
        sum = md_fma(sum, fraction, MD_REAL(coefficient[k]));
    return sum * md_real_of((md_bits_of(rounded) + MD_EXPONENT_BIAS) << MD_MANTISSA_BITS);
#endif
}

/* For x >= 0. What is too small to be normal counts as 0, and gives minus infinity. */
MD_INLINE md_real md_log2(md_real x) {
#if defined(__CUDA_ARCH__) && !MD_DOUBLE
    MD_RETURN_APPROXIMATION("lg2", x);
#else
    /* x = 2^e m with m within a factor sqrt 2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)). */
    md_real_bits one = md_bits_of(1);
    md_real_bits biased =
        (md_bits_of(x) + (one - md_bits_of(MD_REAL(M_SQRT1_2)))) >> MD_MANTISSA_BITS;
    md_real m = md_real_of(md_bits_of(x) - (biased << MD_MANTISSA_BITS) + one);
    md_real e = md_real_of(md_bits_of(MD_ROUNDER) + biased) - (MD_ROUNDER + MD_EXPONENT_BIAS);
    md_real s = (m - 1) * md_inverse(m + 1);

    md_real sum = MD_REAL(2 * M_LOG2E / (2 * MD_LOG_TERMS - 1));
    MD_UNROLL
    for (int k = MD_LOG_TERMS - 2; k >= 0; k--)
        sum = md_fma(sum, s * s, MD_REAL(2 * M_LOG2E / (2 * k + 1)));
    return md_fma(sum, s, biased > 0 ? e : -MD_REAL(INFINITY));
#endif
}

#endif
