// Positions are the fixed-point coordinates of base/fixed_point.h. Differences and periodic shifts
// are exact, so neither tiling nor wrapping can change a bit. A coordinate wraps around when it
// overflows, and the atom's build position supplies the missing high bits.
#pragma once

#include "base/fixed_point.h"
#include "launchers.cuh"

namespace MD_PRECISION {

using fixed = md_fixed;
using signed_fixed = md_signed_fixed;
using unwrapped = __int128; // a position that does not wrap

constexpr int FRACTION_BITS = MD_FRACTION_BITS;
constexpr double FIXED_PER_ANGSTROM = MD_FIXED_PER_ANGSTROM;
constexpr int BUILD_POSITION_SHIFT = FRACTION_BITS - 8;
constexpr double BUILD_POSITION_ERROR = 0.01; // angstrom: more than truncating to 1/256 costs

// Checks that need no more than fp32 see a position as in mixed precision.
constexpr double FIXED32_PER_ANGSTROM = 1 << 24;

__device__ inline uint32_t fixed32_of(fixed x) {
    return uint32_t(x >> (FRACTION_BITS - 24));
}

// to - from, which must be under 128 angstrom.
__device__ inline md_real separation(fixed from, fixed to) {
    return md_fixed_length(to - from);
}

__device__ inline fixed rounded(md_real units) {
#if MD_DOUBLE
    return md_bits_of(units + MD_ROUNDER) - md_bits_of(MD_ROUNDER);
#else
    return fixed(__float2int_rn(units));
#endif
}

__host__ __device__ inline unwrapped unwrapped_of(double angstrom) {
    double whole = trunc(angstrom);
    return unwrapped(int64_t(whole)) * int64_t(FIXED_PER_ANGSTROM) +
           llrint((angstrom - whole) * FIXED_PER_ANGSTROM);
}

__device__ inline double angstrom_of(unwrapped x) {
    int64_t whole = int64_t(x >> FRACTION_BITS);
    int64_t fraction = int64_t(x) & ((1LL << FRACTION_BITS) - 1);
    return double(whole) + double(fraction) / FIXED_PER_ANGSTROM;
}

// Coordinate c of an atom, with its high bits. The atom must be within 128 angstrom of its build
// position, once the displacement of the centre of mass is subtracted.
__device__ inline unwrapped unwrap(fixed x, const md_gpu_atom_info &info,
                                   const md_gpu_identity &identity, double centre_displacement,
                                   int c) {
    int64_t at_build = int64_t(identity.build_position_high[c]) * 65536 + info.build_position[c];
    unwrapped near =
        unwrapped(at_build + llrint(centre_displacement * 256)) * (1LL << BUILD_POSITION_SHIFT);
    return near + signed_fixed(x - fixed(near));
}

__device__ inline unwrapped unwrapped_position(const md_gpu_system &system, int i, int c) {
    return unwrap(static_cast<const fixed *>(system.state.position[c])[i], system.info[i],
                  system.identity[i], system.centre_displacement[c], c);
}

__device__ inline void set_build_position(unwrapped x, int c, md_gpu_atom_info &info,
                                          md_gpu_identity &identity) {
    info.build_position[c] = uint16_t(x >> BUILD_POSITION_SHIFT);
    identity.build_position_high[c] = int(x >> (BUILD_POSITION_SHIFT + 16));
}

// Component c of the shift by `cells` whole cell vectors.
__device__ inline unwrapped unwrapped_shift(const md_cell &cell, const int cells[3], int c) {
    unwrapped shift = 0;
    for (int k = 0; k < 3; k++)
        if (cells[k] != 0)
            shift += cells[k] * unwrapped_of(cell.vector[k][c]);
    return shift;
}

} // namespace MD_PRECISION
