// The two checks, made at every step, that prove the links hold every pair within the cutoff:
// no listed pair without a link has closed in, and no atom has moved enough for an unlisted one to.
#pragma once

#include "tile.cuh"

namespace MD_PRECISION {

// A thread takes watched pairs four at a time. The builder pads the list to that.
__device__ inline uint4 load_watches(const launch &l, const tile &t, int group) {
    const uint4 *groups = reinterpret_cast<const uint4 *>(watches_of_tile(l.tiles));
    return 4 * group < t.watches ? groups[group] : uint4{};
}

// A lower bound on the squared distance, less the slack in launch::coarse_watch2.
__device__ inline int coarse_distance2(uint32_t pair) {
    int bytes = int(shared().coarse[pair >> 16] - shared().coarse[pair & 0xffff]);
    return __dp4a(bytes, bytes, 0);
}

__device__ inline float short_distance2(uint32_t pair) {
    float sum = 0;
    for (int c = 0; c < 3; c++) {
        float d = float(int(
            short_word(shared().position[pair >> 16][c] - shared().position[pair & 0xffff][c])));
        sum = fmaf(d, d, sum);
    }
    return sum;
}

__device__ inline void check_near_pair(const launch &l, uint32_t pair, uint32_t step) {
    float distance2 = short_distance2(pair);
    if (distance2 < l.restless2)
        l.restless[l.record[first_atom(l.tiles) + (pair >> 16)].id] = 1;
    if (distance2 < l.watch2)
        raise_alarm(l, step, MD_GPU_PAIR_CLOSED);
}

// `pairs` is this thread's first group, loaded ahead.
__device__ inline void check_watches(const launch &l, const tile &t, uint4 pairs, uint32_t step) {
#pragma unroll 1
    for (int group = threadIdx.x; 4 * group < t.watches;) {
        int nearest = min(min(coarse_distance2(pairs.x), coarse_distance2(pairs.y)),
                          min(coarse_distance2(pairs.z), coarse_distance2(pairs.w)));
        if (nearest < l.coarse_watch2) {
#pragma unroll 1
            for (int k = 0; k < 4; k++)
                check_near_pair(l, watches_of_tile(l.tiles)[4 * group + k], step);
        }
        group += blockDim.x;
        pairs = load_watches(l, t, group);
    }
}

// The rule of neighbors/criterion.h, `elapsed` steps into the launch.
__device__ inline void check_leash(const launch &l, md_gpu_anchor anchor, uint32_t elapsed) {
    const word *x = shared().position[threadIdx.x];
    float moved2 = 0, along = 0;
    for (int c = 0; c < 3; c++) {
        uint32_t drift = l.drift[c] + elapsed * l.drift_per_step[c];
        float moved = float(int(short_word(x[c]) - (uint32_t(anchor.at[c]) << 16) - drift));
        moved2 = fmaf(moved, moved, moved2);
        along = fmaf(moved, l.normal[c], along);
    }
    if (fmaf(-along, along, moved2) <= l.leash2)
        return;
    float leash = anchor.leash * float(SHORT_PER_ANGSTROM);
    if (moved2 > leash * leash)
        raise_alarm(l, l.step + elapsed, MD_GPU_LIST_OUTRUN);
}

// Needs every position of the tile in shared memory.
__device__ inline void check_lists(const launch &l, const tile &t, uint4 pairs,
                                   md_gpu_anchor anchor, uint32_t elapsed) {
    check_watches(l, t, pairs, l.step + elapsed);
    if (threadIdx.x < t.own)
        check_leash(l, anchor, elapsed);
}

} // namespace MD_PRECISION
