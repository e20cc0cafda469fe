// The global sums of a coupled step and the update of the integrator state, as one block sees them.
//
// At each step, each sum has two counters in device memory. An atom's addend is split into a high
// and a low integer, so neither the order of the additions nor the tiling changes a bit. The blocks
// of a persistent kernel also count themselves in the low bits, and wait until the count is full: a
// sum and its count are one atomic word.
#pragma once

#include "base/cuda_limits.h"
#include "forces/force_sums.h"
#include "integrate/atom_groups.h"
#include "launch.cuh"
#include "warp.cuh"

#include <type_traits>

namespace MD_PRECISION {

// There are HIGH_UNITS high units in 1, and LOW_UNITS low units in one high unit.
constexpr double HIGH_UNITS = 1 << 10, LOW_UNITS = 1 << 26;
constexpr int COUNT_BITS = 16;
static_assert(MD_SUM_COUNT <= 32, "a lane() of one warp takes each sum");

// The argument that every coupled kernel takes besides its launch.
struct coupling {
    md_integrator integrator;
    md_features features;
    md_gpu_batch_buffer *batch_buffer;
    double minimum_stretch;
    double centre_displacement[3];
    md_cell cell; // the reference cell
    md_gpu_pairs pairs;
    const md_external_forces *external;
    double *position_by_id[3];
    bool observed; // the step ends with the totals
};

inline bool needs_interlayer(const md_gpu_system &system, bool observed) {
    return system.interlayer.table && (observed || md_gpu_impulse_weight(&system) != 0);
}

// How many of the MD_ADDED_* values a force must compute.
inline int values_of_step(const md_gpu_system &system, bool observed) {
    return observed || md_features_need_virial(system.features) ? int(MD_ADDED_VALUES)
                                                                : int(MD_FORCE_VALUES);
}

inline coupling coupling_of(const md_gpu_system &system, bool observed = false) {
    md_features features = system.features;
    features.added_forces = system.pairs.table || needs_interlayer(system, observed);
    return {*system.integrator,
            features,
            system.batch_buffer,
            system.minimum_stretch,
            {system.centre_displacement[0], system.centre_displacement[1],
             system.centre_displacement[2]},
            system.cell,
            system.pairs,
            system.external,
            {system.position_by_id[0], system.position_by_id[1], system.position_by_id[2]},
            observed};
}

// A block's copy, in shared memory, of everything that the update of the integrator state reads.
struct integrator_copy {
    md_real_coefficients coefficients;
    md_integrator integrator;
    md_schedule schedule[2]; // by the step's parity
    md_integrator_state integrator_state;
    double sums[MD_SUM_COUNT];
};

__device__ inline integrator_copy &block_integrator() {
    __shared__ integrator_copy memory;
    return memory;
}

__device__ inline md_step step_with(md_features features, uint32_t step) {
    return {features, &block_integrator().integrator, &block_integrator().schedule[step & 1]};
}

struct warp_sums {
    int2 halves[MD_GPU_MAX_THREADS / 32][MD_SUM_COUNT];
};

// The sums of sum.cuh take less room than warp_sums, and no kernel has both.
static_assert(sizeof(integrator_copy) + sizeof(warp_sums) + 32 + MD_GPU_MAX_SHARED <=
                  MD_GPU_LAUNCH_SHARED,
              "a coupled kernel can be launched with the largest tile");

__device__ inline warp_sums &by_warp() {
    __shared__ warp_sums memory;
    return memory;
}

// `threads` threads make the copy together, and the caller is number `rank` among them.
template <typename T>
__device__ inline void copy_across(T &to, const T &from, int rank, int threads) {
    using piece = std::conditional_t<alignof(T) >= 8, uint64_t, uint32_t>;
    for (int k = rank; k < sizeof(T) / sizeof(piece); k += threads)
        reinterpret_cast<piece *>(&to)[k] = reinterpret_cast<const piece *>(&from)[k];
}

template <typename T> __device__ inline void copy_by_block(T &to, const T &from) {
    copy_across(to, from, threadIdx.x, blockDim.x);
}

// The step coefficients are written in four ranges, which these indices separate.
constexpr int SPRINGS = offsetof(md_step_coefficients, spring_acceleration) / 8,
              INVERSE_DEFORMATION = offsetof(md_step_coefficients, inverse_deformation) / 8,
              STRAIN = offsetof(md_step_coefficients, strain) / 8;

// Where the step's strain is in device memory, or NULL if the cell is fixed.
inline const md_real *strain_of_step(const md_gpu_system &system) {
    if (!system.features.moving_cell)
        return nullptr;
    return reinterpret_cast<const md_real *>(
               &system.batch_buffer->step_record[system.step].rounded_coefficients) +
           STRAIN;
}

__host__ __device__ inline void round_coefficient(md_real_coefficients &to,
                                                  const md_step_coefficients &from, int k) {
    reinterpret_cast<md_real *>(&to)[k] = md_real(reinterpret_cast<const double *>(&from)[k]);
}

__device__ inline md_real_coefficients &coefficients_of(md_gpu_step_record &step_record) {
    return *reinterpret_cast<md_real_coefficients *>(&step_record.rounded_coefficients);
}

} // namespace MD_PRECISION

// A warp's sums. Lane k keeps sum k.
struct md_accumulator {
    bool in_range;
    int2 halves;
};

MD_INLINE void md_sum_add(md_accumulator *accumulator, int sum, md_real value) {
#ifdef __CUDA_ARCH__
    using namespace MD_PRECISION;
    accumulator->in_range &= fabs(value) < md_real(MD_CUDA_MAX_STEP_ADDEND);
    md_real scaled = value * md_real(HIGH_UNITS), high = rint(scaled);
    int2 halves = {sum_lanes(int(high)),
                   sum_lanes(int(rint((scaled - high) * md_real(LOW_UNITS))))};
    if (lane() == sum)
        accumulator->halves = halves;
#endif
}

namespace MD_PRECISION {

// The last warps have the fewest local atoms, so they update the integrator state, one task each.
// In a small block, the first warp takes all the tasks that are left.
enum warp_task { SUM_AND_BATHS, MOVE_CELL, PREPARE_CELL, CHECK_STRETCH, FETCH_SCHEDULE };

__device__ inline bool warp_has(warp_task job) {
    return threadIdx.x / 32 == max(int(blockDim.x / 32) - 1 - job, 0);
}

__device__ inline void store_warp_sums(const md_accumulator &accumulator, md_features features) {
    if (md_features_sums(features) >> lane() & 1)
        by_warp().halves[threadIdx.x / 32][lane()] = accumulator.halves;
}

// Adds the block's contribution to the global sums. Call it after a barrier that follows
// store_warp_sums.
template <bool Counted>
__device__ inline void add_block_sums(const coupling &d, md_features features, uint32_t step,
                                      int locals) {
    if (!warp_has(SUM_AND_BATHS) || !(md_features_sums(features) >> lane() & 1))
        return;
    long long halves[2] = {0, 0};
#pragma unroll 1
    for (int first = 0; 32 * first < locals; first += 8)
#pragma unroll
        for (int w = first; w < first + 8; w++) {
            int2 part = 32 * w < locals ? by_warp().halves[w][lane()] : int2{0, 0};
            halves[0] += part.x;
            halves[1] += part.y;
        }
    for (int k = 0; k < 2; k++) {
        auto bits = static_cast<unsigned long long>(halves[k]);
        atomicAdd(&d.batch_buffer->halves[lane()][step + 1][k],
                  Counted ? (bits << COUNT_BITS) + 1 : bits);
    }
}

__device__ inline double sum_of_halves(long long high, long long low) {
    return fma(double(low), 1 / LOW_UNITS, double(high)) * (1 / HIGH_UNITS);
}

// ---- Functions that a whole warp calls together ----

// Two 64-bit atomic loads in one instruction. They may see different numbers of additions, which is
// why each half has its own count.
__device__ inline void load_halves(const unsigned long long halves[2], long long &high,
                                   long long &low) {
    asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];"
                 : "=l"(high), "=l"(low)
                 : "l"(halves)
                 : "memory");
}

// Copies the global sums to shared memory. Returns false if a `Counted` sum is not complete after
// `limit` polls.
template <bool Counted>
__device__ inline bool read_global_sums(const coupling &d, md_features features, uint32_t step,
                                        int limit) {
    long long high = 0, low = 0;
    bool complete = true;
    do {
        if (md_features_sums(features) >> lane() & 1) {
            load_halves(d.batch_buffer->halves[lane()][step + 1], high, low);
            complete = !Counted || (uint16_t(high) == gridDim.x && uint16_t(low) == gridDim.x);
        }
    } while (__any_sync(~0U, !complete) && --limit > 0);
    if (lane() < MD_SUM_COUNT)
        block_integrator().sums[lane()] =
            sum_of_halves(high >> Counted * COUNT_BITS, low >> Counted * COUNT_BITS);
    return complete;
}

__device__ inline void publish_coefficients(int first, int end) {
    __syncwarp(); // the fp64 coefficients are in shared memory
    if (first + lane() < end)
        round_coefficient(block_integrator().coefficients,
                          block_integrator().integrator_state.coefficients, first + lane());
}

__device__ inline void prepare_cell() {
    md_barostat_prepare(&block_integrator().integrator_state.barostat,
                        &block_integrator().integrator_state.coefficients);
    publish_coefficients(INVERSE_DEFORMATION, STRAIN);
}

// Sets the stop flag if the cell has shrunk so far that the lists, which were built in the
// reference cell, no longer reach the cutoff at `step`.
__device__ inline void check_stretch(const launch &l, const coupling &d, uint32_t step) {
    if (!md_matrix_stretches_above(block_integrator().integrator_state.barostat.next_deformation,
                                   d.minimum_stretch))
        raise_stop_flag(l, step, MD_GPU_CELL_SHRANK);
}

__device__ inline void update_coefficients(md_step s) {
    md_integrator_set_coefficients(&block_integrator().integrator_state, s,
                                   block_integrator().sums);
    publish_coefficients(0, SPRINGS);
    if (s.features.groups.springs > 0)
        publish_coefficients(SPRINGS, INVERSE_DEFORMATION);
}

__device__ inline void move_cell(md_step s) {
    md_barostat_move(&block_integrator().integrator_state.barostat, s, block_integrator().sums,
                     &block_integrator().integrator_state.coefficients);
    publish_coefficients(STRAIN, MD_COEFFICIENT_COUNT);
}

// ---- Functions that the whole block calls together ----

__device__ inline void load_integrator(const coupling &d, uint32_t step) {
    copy_by_block(block_integrator().integrator, d.integrator);
    copy_by_block(block_integrator().integrator_state,
                  d.batch_buffer->step_record[step].integrator_state);
    copy_by_block(block_integrator().coefficients,
                  coefficients_of(d.batch_buffer->step_record[step]));
    copy_by_block(block_integrator().schedule[step & 1],
                  d.batch_buffer->step_record[step + 1].schedule);
}

__device__ inline void store_integrator(md_gpu_step_record &step_record) {
    __syncthreads(); // every warp has finished its update of the integrator state
    copy_by_block(step_record.integrator_state, block_integrator().integrator_state);
    copy_by_block(coefficients_of(step_record), block_integrator().coefficients);
}

} // namespace MD_PRECISION
