// Two checks at every step prove that the inner lists hold every pair within the cutoff: no
// outer-list pair has come within it, and no atom has moved far enough for an unlisted pair to.
#pragma once

#include "tile.cuh"

namespace MD_PRECISION {

// A thread takes outer-list pairs four at a time. The build pads the list to a multiple of four.
__device__ inline uint4 load_outer_pairs(const launch &l, const tile &t, int group) {
    const uint4 *groups = reinterpret_cast<const uint4 *>(outer_pairs_of_tile(l.tiles));
    return 4 * group < t.outer_pairs ? groups[group] : uint4{};
}

// The squared distance between quantised positions. launch::quantised_cutoff2 allows for its error,
// so a pair that is within the cutoff is never missed.
__device__ inline int quantised_distance2(uint32_t pair) {
    int bytes = int(shared().quantised[pair >> 16] - shared().quantised[pair & 0xffff]);
    return __dp4a(bytes, bytes, 0);
}

__device__ inline float fixed32_distance2(uint32_t pair) {
    float sum = 0;
    for (int c = 0; c < 3; c++) {
        float d = float(int(
            fixed32_of(shared().position[pair >> 16][c] - shared().position[pair & 0xffff][c])));
        sum = fmaf(d, d, sum);
    }
    return sum;
}

__device__ inline void check_near_pair(const launch &l, uint32_t pair, uint32_t step) {
    float distance2 = fixed32_distance2(pair);
    if (distance2 < l.wide_shell_range2)
        l.wide_shell[l.identity[first_atom(l.tiles) + (pair >> 16)].id] = 1;
    if (distance2 < l.outer_cutoff2)
        raise_stop_flag(l, step, MD_GPU_PAIR_CLOSED);
}

// `pairs` is this thread's first group of four, loaded in advance.
__device__ inline void check_outer_pairs(const launch &l, const tile &t, uint4 pairs,
                                         uint32_t step) {
#pragma unroll 1
    for (int group = threadIdx.x; 4 * group < t.outer_pairs;) {
        int nearest = min(min(quantised_distance2(pairs.x), quantised_distance2(pairs.y)),
                          min(quantised_distance2(pairs.z), quantised_distance2(pairs.w)));
        if (nearest < l.quantised_cutoff2) {
#pragma unroll 1
            for (int k = 0; k < 4; k++)
                check_near_pair(l, outer_pairs_of_tile(l.tiles)[4 * group + k], step);
        }
        group += blockDim.x;
        pairs = load_outer_pairs(l, t, group);
    }
}

// Component c of an atom's move since the last build, less that of the centre of mass.
__device__ inline float displacement(const launch &l, const fixed x[3], md_gpu_atom_info info,
                                     uint32_t elapsed, int c) {
    uint32_t centre = l.centre_displacement[c] + elapsed * l.centre_step[c];
    return float(int(fixed32_of(x[c]) - (uint32_t(info.build_position[c]) << 16) - centre));
}

// Applies the list criterion of neighbors/criterion.h, `elapsed` steps into the launch.
__device__ inline void check_displacement(const launch &l, const fixed x[3], md_gpu_atom_info info,
                                          uint32_t elapsed) {
    float moved2 = 0, along = 0;
    for (int c = 0; c < 3; c++) {
        float moved = displacement(l, x, info, elapsed, c);
        moved2 = fmaf(moved, moved, moved2);
        along = fmaf(moved, l.normal[c], along);
    }
    if (fmaf(-along, along, moved2) <= l.half_skin2)
        return;
    float displacement_limit = info.displacement_limit * float(FIXED32_PER_ANGSTROM);
    if (moved2 > displacement_limit * displacement_limit)
        raise_stop_flag(l, l.step + elapsed, MD_GPU_SKIN_EXCEEDED);
}

// Needs every position of the tile in shared memory.
__device__ inline void check_lists(const launch &l, const tile &t, uint4 pairs,
                                   md_gpu_atom_info info, uint32_t elapsed) {
    check_outer_pairs(l, t, pairs, l.step + elapsed);
    if (threadIdx.x < t.locals)
        check_displacement(l, shared().position[threadIdx.x], info, elapsed);
}

} // namespace MD_PRECISION
