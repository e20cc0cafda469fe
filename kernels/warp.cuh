// Reductions over the lanes of a warp. Cooperative groups has them too, but its header would take
// longer to compile than most of the kernels do.
#pragma once

#include "launchers.cuh"

#include <type_traits>

namespace MD_PRECISION {

__device__ inline int lane() {
    return threadIdx.x % 32;
}

// `Lanes` consecutive lanes call this together, and each gets their result.
template <int Lanes, typename T, typename Combine>
__device__ inline T reduce_lanes(T value, Combine combine) {
    unsigned members = ~0U >> (32 - Lanes) << (lane() & -Lanes);
#pragma unroll
    for (int apart = Lanes / 2; apart > 0; apart /= 2)
        value = combine(value, __shfl_xor_sync(members, value, apart));
    return value;
}

// From compute capability 8.0 on, a whole warp reduces 32-bit integers in one instruction.
template <int Lanes = 32, typename T> __device__ inline T sum_lanes(T value) {
#if __CUDA_ARCH__ >= 800
    if constexpr (Lanes == 32 && std::is_integral_v<T> && sizeof(T) == 4)
        return __reduce_add_sync(~0U, value);
    else
#endif
        return reduce_lanes<Lanes>(value, [](T a, T b) { return a + b; });
}

__device__ inline unsigned least_of_warp(unsigned value) {
    return reduce_lanes<32>(value, [](unsigned a, unsigned b) { return min(a, b); });
}

__device__ inline int greatest_of_warp(int value) {
    return reduce_lanes<32>(value, [](int a, int b) { return max(a, b); });
}

// The sum over this lane and those before it. The whole warp calls this.
__device__ inline int running_sum(int value) {
#pragma unroll
    for (int apart = 1; apart < 32; apart *= 2) {
        int earlier = __shfl_up_sync(~0U, value, apart);
        value += lane() >= apart ? earlier : 0;
    }
    return value;
}

} // namespace MD_PRECISION
