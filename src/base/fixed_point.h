/* Fixed-point coordinates, in units of 2^-24 angstrom in 32 bits, or 2^-44 in 64. Their resolution
 * is the same everywhere, and their sums and differences are exact. A coordinate wraps around when
 * it overflows, which leaves the vector between two nearby atoms unchanged. */
#ifndef MD_BASE_FIXED_POINT_H
#define MD_BASE_FIXED_POINT_H

#include "base/real.h"

#if MD_DOUBLE
typedef uint64_t md_fixed;
typedef int64_t md_signed_fixed;
enum { MD_FRACTION_BITS = 44 };
#else
typedef uint32_t md_fixed;
typedef int32_t md_signed_fixed;
enum { MD_FRACTION_BITS = 24 };
#endif

#define MD_FIXED_PER_ANGSTROM ((double)(1LL << MD_FRACTION_BITS))

/* The coordinate x + small, of which `small` must be under 100 angstrom. */
MD_INLINE md_fixed md_fixed_of(double x, double small) {
    const double rounder = 0x1.8p52, bias = rounder / MD_FIXED_PER_ANGSTROM;
    double whole = x + rounder, fraction = ((x - (whole - rounder)) + small) + bias;
    const double parts[3] = {whole, fraction, bias};
    uint64_t bits[3];
    memcpy(bits, parts, sizeof bits);
    return (md_fixed)((bits[0] << MD_FRACTION_BITS) + bits[1] - bits[2]);
}

/* A difference of coordinates in angstrom. It must be under 128. */
MD_INLINE md_real md_fixed_length(md_fixed difference) {
#if MD_DOUBLE
    const double bias = MD_ROUNDER / MD_FIXED_PER_ANGSTROM; /* its last bit is one unit */
    return md_real_of(md_bits_of(bias) + difference) - bias;
#else
    return (float)(md_signed_fixed)difference * (float)(1 / MD_FIXED_PER_ANGSTROM);
#endif
}

/* Sets d to a vector of the reference cell, in angstrom and in the deformed cell. `strain` is as
 * for md_deform, or NULL. Returns the squared length, whose bits are the same from either end. */
MD_INLINE md_real md_fixed_vector(const md_fixed exact[3], const md_real *strain, md_real d[3]) {
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        d[c] = md_fixed_length(exact[c]);
    if (strain)
        md_deform(strain, d);
    return md_real_dot(d, d);
}

MD_INLINE bool md_fixed_equal(const md_fixed a[3], const md_fixed b[3]) {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2])) == 0;
}

MD_INLINE bool md_fixed_opposite(const md_fixed a[3], const md_fixed b[3]) {
    return ((a[0] + b[0]) | (a[1] + b[1]) | (a[2] + b[2])) == 0;
}

/* True for exactly one of a vector and its opposite. It chooses the atom of a pair that evaluates
 * the pair, whatever the order of the atoms. */
MD_INLINE bool md_fixed_points_forward(const md_fixed d[3]) {
    return (md_signed_fixed)(d[0] != 0 ? d[0] : d[1] != 0 ? d[1] : d[2]) > 0;
}

#endif
