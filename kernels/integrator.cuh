// The sum and the control of a driven step, as one block sees them.
//
// Each step has two counters in device memory for each term. An atom's term is cut
// into two integers, so neither the order of the additions nor the tiling changes a bit. Resident
// blocks also add a count in the low bits, and wait until it is full: sum and flag are one atomic
// word.
#pragma once

#include "halo_exchange.cuh"
#include "integrate/atom.h"
#include "launch.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <type_traits>

namespace MD_PRECISION {

constexpr double HIGH_UNITS = 1 << 10, LOW_UNITS = 1 << 26; // in 1, and in one high unit
constexpr double LARGEST_STEP_TERM = 1 << 15;               // so that a warp's sums fit 32 bits
constexpr int COUNT_BITS = 16;
static_assert(MD_TERMS <= 32, "a lane of one warp takes each term");

// The second argument of every driven kernel.
struct driver {
    md_protocol protocol;
    md_traits traits;
    md_gpu_score *score;
    double stretch_floor;
    double drift[3];
};

inline driver driver_of(const md_gpu_system &system) {
    return {*system.protocol,
            md_protocol_traits(system.protocol),
            system.score,
            system.stretch_floor,
            {system.drift[0], system.drift[1], system.drift[2]}};
}

// A block's own copy of all that the control reads, which is then near at hand.
struct steering {
    md_real_turn turn;
    md_protocol protocol;
    md_cue cue[2]; // by the step's parity
    md_control control;
    double sums[MD_TERMS];
};

__device__ inline steering &steer() {
    __shared__ steering memory;
    return memory;
}

__device__ inline md_step step_with(md_traits has, uint32_t step) {
    return {has, &steer().protocol, &steer().cue[step & 1]};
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
    using piece = std::conditional_t<alignof(T) >= 8, uint64_t, uint32_t>;
    for (int k = rank; k < sizeof(T) / sizeof(piece); k += threads)
        reinterpret_cast<piece *>(&to)[k] = reinterpret_cast<const piece *>(&from)[k];
}

template <typename T> __device__ inline void copy_by_block(T &to, const T &from) {
    copy_across(to, from, threadIdx.x, blockDim.x);
}

// The numbers of a turn, as the parts of the control write them.
constexpr int CARRY = offsetof(md_turn, carry) / 8, STRAIN = offsetof(md_turn, strain) / 8;

__host__ __device__ inline void round_turn(md_real_turn &to, const md_turn &from, int k) {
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

// The last warps own the fewest atoms, so they take the control. In a small block, one does it all.
enum duty { SUM_AND_BATHS, MOVE_CELL, PREPARE_CELL, CHECK_STRETCH, FETCH_CUE };

__device__ inline bool on_duty(duty job) {
    return threadIdx.x / 32 == max(int(blockDim.x / 32) - 1 - job, 0);
}

__device__ inline int lane() {
    return threadIdx.x % 32;
}

// Adds the block's part. Call after a barrier behind the last md_term_add.
template <bool Counted>
__device__ inline void post_terms(const driver &d, md_traits has, uint32_t step, int own) {
    if (!on_duty(SUM_AND_BATHS) || !(md_traits_terms(has) >> lane() & 1))
        return;
    long long limbs[2] = {0, 0};
#pragma unroll 1
    for (int first = 0; 32 * first < own; first += 8)
#pragma unroll
        for (int w = first; w < first + 8; w++) {
            int2 part = 32 * w < own ? by_warp().limbs[w][lane()] : int2{0, 0};
            limbs[0] += part.x;
            limbs[1] += part.y;
        }
    for (int k = 0; k < 2; k++) {
        auto bits = static_cast<unsigned long long>(limbs[k]);
        atomicAdd(&d.score->limbs[lane()][step + 1][k], Counted ? (bits << COUNT_BITS) + 1 : bits);
    }
}

// The rest is for a whole warp.

// Returns false if a counted sum is not complete after `limit` looks.
template <bool Counted>
__device__ inline bool collect_terms(const driver &d, md_traits has, uint32_t step, int limit) {
    long long high = 0, low = 0;
    bool complete = true;
    do {
        if (md_traits_terms(has) >> lane() & 1) {
            uint4 both =
                load_atomic(reinterpret_cast<const uint4 *>(d.score->limbs[lane()][step + 1]));
            high = static_cast<long long>(uint64_t(both.y) << 32 | both.x);
            low = static_cast<long long>(uint64_t(both.w) << 32 | both.z);
            complete = !Counted || (uint16_t(high) == gridDim.x && uint16_t(low) == gridDim.x);
        }
    } while (__any_sync(~0U, !complete) && --limit > 0);
    if (lane() < MD_TERMS)
        steer().sums[lane()] = fma(double(low >> Counted * COUNT_BITS), 1 / LOW_UNITS,
                                   double(high >> Counted * COUNT_BITS)) *
                               (1 / HIGH_UNITS);
    return complete;
}

__device__ inline void publish_turn(int first, int end) {
    __syncwarp(); // those numbers are in shared memory
    if (first + lane() < end)
        round_turn(steer().turn, steer().control.turn, first + lane());
}

__device__ inline void prepare_cell() {
    md_piston_prepare(&steer().control.piston, &steer().control.turn);
    publish_turn(CARRY, STRAIN);
}

// Whether the lists, which were built in the first cell, reach far enough at `step`.
__device__ inline void check_stretch(const launch &l, const driver &d, uint32_t step) {
    if (!md_matrix_stretches_above(steer().control.piston.next_deformation, d.stretch_floor))
        raise_alarm(l, step, MD_GPU_CELL_SHRANK);
}

__device__ inline void steer_atoms(md_step s) {
    md_control_steer(&steer().control, s, steer().sums);
    publish_turn(0, CARRY);
}

__device__ inline void move_cell(md_step s) {
    md_piston_move(&steer().control.piston, s, steer().sums, &steer().control.turn);
    publish_turn(STRAIN, MD_TURN_LENGTH);
}

// For the whole block.
__device__ inline void load_steering(const driver &d, uint32_t step) {
    copy_by_block(steer().protocol, d.protocol);
    copy_by_block(steer().control, d.score->beat[step].control);
    copy_by_block(steer().turn, turn_of(d.score->beat[step]));
    copy_by_block(steer().cue[step & 1], d.score->beat[step + 1].cue);
}

__device__ inline void store_steering(md_gpu_beat &beat) {
    __syncthreads(); // every part of the control is done
    copy_by_block(beat.control, steer().control);
    copy_by_block(turn_of(beat), steer().turn);
}

} // namespace MD_PRECISION
