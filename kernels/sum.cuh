// The sum of md_totals over a grid, finished by whichever block arrives last. No block waits for
// another. The addends are integers, so neither the order of arrival nor the tiling changes a bit.
#pragma once

#include "base/cuda_limits.h"
#include "integrate/totals.h"
#include "launch.cuh"
#include "warp.cuh"

namespace MD_PRECISION {

constexpr double SUM_UNITS = double(1LL << 36); // in one eV

// A warp adds 32-bit integers in one instruction, so the addend goes in three pieces.
__device__ inline long long sum_over_warp(long long addend) {
    constexpr int BITS = 26, MASK = (1 << BITS) - 1;
    auto sum = [](long long piece) -> long long { return sum_lanes(int(piece)); };
    return sum(addend >> 2 * BITS) * (1LL << 2 * BITS) + (sum(addend >> BITS & MASK) << BITS) +
           sum(addend & MASK);
}

// Every thread of the grid calls this once, with zeros if it has no atom.
__device__ inline void sum_totals(const launch &l, const md_totals &part) {
    __shared__ long long by_warp[MD_GPU_MAX_THREADS / 32][MD_TOTALS_LENGTH];
    __shared__ bool last;
    md_gpu_status *status = l.status;

    double values[MD_TOTALS_LENGTH];
    memcpy(values, &part, sizeof values);
    bool in_range = true;
#pragma unroll
    for (int k = 0; k < MD_TOTALS_LENGTH; k++) {
        in_range &= fabs(values[k]) < MD_CUDA_MAX_ADDEND;
        long long sum = sum_over_warp(llrint(values[k] * SUM_UNITS));
        if (lane() == 0)
            by_warp[threadIdx.x / 32][k] = sum;
    }
    if (!in_range)
        raise_stop_flag(l, l.step, MD_GPU_BLEW_UP);
    __syncthreads(); // every warp's sums are in by_warp

    // The high and low 32-bit halves are each added in 64 bits, which is room for any number of
    // warps.
    delay_if_asked(l, l.step + 3);
    int k = threadIdx.x;
    if (k < MD_TOTALS_LENGTH) {
        long long high = 0, low = 0;
        for (int w = 0; w < blockDim.x / 32; w++) {
            high += by_warp[w][k] >> 32;
            low += by_warp[w][k] & 0xffffffff;
        }
        atomicAdd(&status->halves[k][0], static_cast<unsigned long long>(high));
        atomicAdd(&status->halves[k][1], static_cast<unsigned long long>(low));
        __threadfence(); // the additions are visible before the block counts itself
    }
    __syncthreads(); // all of this block's additions are made and fenced

    // atomicInc wraps to zero with the last block, ready for the next launch.
    if (threadIdx.x == 0)
        last = atomicInc(&status->arrived, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads(); // `last` is set

    if (last && k < MD_TOTALS_LENGTH) {
        __threadfence(); // the reads below come after the count
        auto high = static_cast<long long>(atomicExch(&status->halves[k][0], 0ULL));
        auto low = static_cast<long long>(atomicExch(&status->halves[k][1], 0ULL));
        reinterpret_cast<double *>(&status->totals)[k] =
            (double(high + (low >> 32)) * 4294967296.0 + double(low & 0xffffffff)) / SUM_UNITS;
    }
}

} // namespace MD_PRECISION
