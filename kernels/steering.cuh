// The sum and the control of a driven step, as one block sees them.
//
// Each step has a beat in device memory, with two counters for each term. An atom's term is cut
// into two integers, so neither the order of the additions nor the tiling changes a bit. Resident
// blocks also add a count in the low bits, and wait until it is full: sum and flag are one atomic
// word.
#pragma once

#include "launch.cuh"
#include "mailbox.cuh"
#include "physics/driven.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace MD_PRECISION {

constexpr double HIGH_UNITS = 1 << 10, LOW_UNITS = 1 << 26; // in 1, and in one high unit
constexpr double LARGEST_STEP_TERM = 1 << 15;               // so that a warp's sums fit 32 bits
constexpr int COUNT_BITS = 16;
static_assert(MD_TERMS <= 32, "a lane of one warp takes each term");

// The second argument of every driven kernel.
struct driver {
    md_protocol protocol;
    uint32_t terms;
    md_gpu_beat *beats;
    double stretch_floor;
    double drift[3];
};

inline driver driver_of(const md_gpu_system &system) {
    return {*system.protocol,
            md_protocol_terms(system.protocol),
            system.beats,
            system.stretch_floor,
            {system.drift[0], system.drift[1], system.drift[2]}};
}

struct steering {
    md_real_turn turn;
    md_cue cue;
    md_control control;
    double sums[MD_TERMS];
};

__device__ inline steering &steer() {
    __shared__ steering memory;
    return memory;
}

struct warp_sums {
    int2 limbs[MD_GPU_MAX_SITES / 32][MD_TERMS];
};

__device__ inline warp_sums &by_warp() {
    __shared__ warp_sums memory;
    return memory;
}

// By `threads` threads together, of which this is number `rank`.
template <typename T>
__device__ inline void copy_across(T &to, const T &from, int rank, int threads) {
    for (int k = rank; k < sizeof(T) / 4; k += threads)
        reinterpret_cast<uint32_t *>(&to)[k] = reinterpret_cast<const uint32_t *>(&from)[k];
}

template <typename T> __device__ inline void copy_by_block(T &to, const T &from) {
    copy_across(to, from, threadIdx.x, blockDim.x);
}

__host__ __device__ inline void round_turn(md_real_turn &to, const md_turn &from, int rank,
                                           int threads) {
    for (int k = rank; k < MD_TURN_LENGTH; k += threads)
        reinterpret_cast<md_real *>(&to)[k] = md_real(reinterpret_cast<const double *>(&from)[k]);
}

__device__ inline md_real_turn &turn_of(md_gpu_beat &beat) {
    return *reinterpret_cast<md_real_turn *>(&beat.rounded_turn);
}

} // namespace MD_PRECISION

struct md_term_sink {
    bool sound;
};

MD_INLINE void md_term_add(md_term_sink *sink, int term, md_real value) {
#ifdef __CUDA_ARCH__
    using namespace MD_PRECISION;
    namespace cg = cooperative_groups;
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    sink->sound &= fabs(value) < md_real(LARGEST_STEP_TERM);
    md_real scaled = value * md_real(HIGH_UNITS), high = rint(scaled);
    int2 limbs = {
        cg::reduce(warp, int(high), cg::plus<int>()),
        cg::reduce(warp, int(rint((scaled - high) * md_real(LOW_UNITS))), cg::plus<int>())};
    if (warp.thread_rank() == 0)
        by_warp().limbs[threadIdx.x / 32][term] = limbs;
#endif
}

namespace MD_PRECISION {

__device__ inline bool sums_a_term(const driver &d) {
    return threadIdx.x < 32 && d.terms >> threadIdx.x & 1;
}

// Adds the block's part. Call after a barrier behind the last md_term_add.
template <bool Counted>
__device__ inline void post_terms(const driver &d, md_gpu_beat &beat, int own) {
    if (!sums_a_term(d))
        return;
    long long limbs[2] = {0, 0};
    for (int w = 0; 32 * w < own; w++) {
        limbs[0] += by_warp().limbs[w][threadIdx.x].x;
        limbs[1] += by_warp().limbs[w][threadIdx.x].y;
    }
    for (int k = 0; k < 2; k++) {
        auto bits = static_cast<unsigned long long>(limbs[k]);
        atomicAdd(&beat.limbs[threadIdx.x][k], Counted ? (bits << COUNT_BITS) + 1 : bits);
    }
}

// For the first warp. Returns false if a counted sum is not complete after `limit` looks.
template <bool Counted>
__device__ inline bool collect_terms(const driver &d, md_gpu_beat &beat, int limit) {
    long long high = 0, low = 0;
    bool complete = true;
    if (sums_a_term(d))
        do {
            uint4 both = load_atomic(reinterpret_cast<const uint4 *>(beat.limbs[threadIdx.x]));
            high = static_cast<long long>(uint64_t(both.y) << 32 | both.x);
            low = static_cast<long long>(uint64_t(both.w) << 32 | both.z);
            complete = !Counted || (uint16_t(high) == gridDim.x && uint16_t(low) == gridDim.x);
        } while (!complete && --limit > 0);
    if (threadIdx.x < MD_TERMS)
        steer().sums[threadIdx.x] = fma(double(low >> Counted * COUNT_BITS), 1 / LOW_UNITS,
                                        double(high >> Counted * COUNT_BITS)) *
                                    (1 / HIGH_UNITS);
    return complete;
}

// Whether the lists, which were built in the first cell, still reach far enough at `step`.
__device__ inline void check_stretch(const launch &l, const driver &d, uint32_t step) {
    if (md_protocol_deforms(&d.protocol) &&
        !md_matrix_stretches_above(steer().control.next, d.stretch_floor))
        raise_alarm(l, step, MD_GPU_CELL_SHRANK);
}

// For the first warp, after collect_terms.
__device__ inline void run_control(const driver &d) {
    steering &s = steer();
    __syncwarp(); // the sums are in shared memory
    if (threadIdx.x == 0)
        md_control_step(&s.control, &d.protocol, &s.cue, s.sums);
    __syncwarp(); // the new turn is
    round_turn(s.turn, s.control.turn, threadIdx.x, 32);
}

__device__ inline void store_steering(md_gpu_beat &beat) {
    copy_by_block(beat.control, steer().control);
    copy_by_block(turn_of(beat), steer().turn);
}

} // namespace MD_PRECISION
