/* One md_real for each of several atoms, for formulas with loops whose lengths are known only at
 * run time, which compilers do not vectorise. On the CPU, md_lanes is a SIMD vector. On the GPU it
 * is one thread's number. The operators + - and * work on it, also with an md_real on one side. */
#ifndef MD_BASE_LANES_H
#define MD_BASE_LANES_H

#include "base/real.h"

#ifdef __CUDACC__

typedef md_real md_lanes;
#define md_lanes_of MD_REAL
#define md_lanes_fma md_fma
#define md_lanes_min md_min
#define md_lanes_rsqrt md_rsqrt

#else

#if defined(__AVX512F__)
enum { MD_VECTOR_BYTES = 64 };
#define MD_INTRINSIC(name) _mm512_##name
#elif defined(__AVX2__)
enum { MD_VECTOR_BYTES = 32 };
#define MD_INTRINSIC(name) _mm256_##name
#else
enum { MD_VECTOR_BYTES = 16 };
#endif

#ifdef MD_INTRINSIC
#include <immintrin.h>
#endif

enum { MD_LANES = MD_VECTOR_BYTES / sizeof(md_real) };
typedef md_real md_lanes __attribute__((vector_size(MD_VECTOR_BYTES)));

MD_INLINE md_lanes md_lanes_of(md_real x) {
    return x - (md_lanes){0};
}

MD_INLINE md_lanes md_lanes_fma(md_lanes a, md_lanes b, md_lanes c) {
#if !defined(MD_INTRINSIC)
    return a * b + c;
#elif MD_DOUBLE
    return MD_INTRINSIC(fmadd_pd)(a, b, c);
#else
    return MD_INTRINSIC(fmadd_ps)(a, b, c);
#endif
}

MD_INLINE md_lanes md_lanes_min(md_lanes a, md_lanes b) {
    typedef md_real_bits bits __attribute__((vector_size(MD_VECTOR_BYTES)));
    bits less = (bits)(a < b);
    return (md_lanes)(((bits)a & less) | ((bits)b & ~less));
}

MD_INLINE md_lanes md_lanes_rsqrt(md_lanes x) {
#pragma omp simd
    for (int l = 0; l < MD_LANES; l++)
        x[l] = md_rsqrt(x[l]);
    return x;
}

#endif

MD_INLINE md_lanes md_lanes_dot(const md_lanes a[3], const md_lanes b[3]) {
    return md_lanes_fma(a[2], b[2], md_lanes_fma(a[1], b[1], a[0] * b[0]));
}

#endif
