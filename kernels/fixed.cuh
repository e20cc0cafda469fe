// Positions are fixed-point words: 2^-24 angstrom in 32 bits, or 2^-44 in 64. Their resolution is
// the same everywhere, and differences and periodic shifts are exact, so neither tiling nor
// wrapping can change a bit. A word wraps around; the atom's anchor says which turn it is on.
#pragma once

#include "base/real.h"
#include "launchers.cuh"

namespace MD_PRECISION {

#if MD_DOUBLE
using word = uint64_t;
using signed_word = int64_t;
constexpr int FRACTION_BITS = 44;
#else
using word = uint32_t;
using signed_word = int32_t;
constexpr int FRACTION_BITS = 24;
#endif

using wide = __int128; // a position that does not wrap
constexpr double WORDS_PER_ANGSTROM = double(1LL << FRACTION_BITS);
constexpr int ANCHOR_SHIFT = FRACTION_BITS - 8;

// Checks that need no more than fp32 see a position as in mixed precision.
constexpr double SHORT_PER_ANGSTROM = 1 << 24;

__device__ inline uint32_t short_word(word x) {
    return uint32_t(x >> (FRACTION_BITS - 24));
}

// to - from, which must be under 128 angstrom.
__device__ inline md_real separation(word from, word to) {
#if MD_DOUBLE
    constexpr double BIAS = MD_ROUNDER / WORDS_PER_ANGSTROM; // its last bit is worth one word
    return md_real_of(md_bits_of(BIAS) + (to - from)) - BIAS;
#else
    return float(signed_word(to - from)) * float(1 / WORDS_PER_ANGSTROM);
#endif
}

__device__ inline word rounded(md_real words) {
#if MD_DOUBLE
    return md_bits_of(words + MD_ROUNDER) - md_bits_of(MD_ROUNDER);
#else
    return word(__float2int_rn(words));
#endif
}

__host__ __device__ inline wide wide_of(double angstrom) {
    double whole = trunc(angstrom);
    return wide(int64_t(whole)) * int64_t(WORDS_PER_ANGSTROM) +
           llrint((angstrom - whole) * WORDS_PER_ANGSTROM);
}

__device__ inline double angstrom_of(wide x) {
    int64_t whole = int64_t(x >> FRACTION_BITS);
    int64_t fraction = int64_t(x) & ((1LL << FRACTION_BITS) - 1);
    return double(whole) + double(fraction) / WORDS_PER_ANGSTROM;
}

// Coordinate c of an atom, which is within 128 angstrom of its anchor once the drift is allowed
// for.
__device__ inline wide widen(word x, const md_gpu_anchor &anchor, const md_gpu_record &record,
                             double drift, int c) {
    int64_t place = int64_t(record.page[c]) * 65536 + anchor.at[c];
    wide near = wide(place + llrint(drift * 256)) * (1LL << ANCHOR_SHIFT);
    return near + signed_word(x - word(near));
}

__device__ inline wide wide_position(const md_gpu_system &system, int i, int c) {
    return widen(static_cast<const word *>(system.state.position[c])[i], system.anchor[i],
                 system.record[i], system.drift[c], c);
}

__device__ inline void set_anchor(wide x, int c, md_gpu_anchor &anchor, md_gpu_record &record) {
    anchor.at[c] = uint16_t(x >> ANCHOR_SHIFT);
    record.page[c] = int(x >> (ANCHOR_SHIFT + 16));
}

// Component c of cells . cell.
__device__ inline wide wide_shift(const md_cell &cell, const int cells[3], int c) {
    wide shift = 0;
    for (int k = 0; k < 3; k++)
        if (cells[k] != 0)
            shift += cells[k] * wide_of(cell.vector[k][c]);
    return shift;
}

} // namespace MD_PRECISION
