// The members of md_gpu_kernels. Every kernel file is compiled once for each precision, into a
// namespace of its own.
#pragma once

#include "gpu.h"

#if MD_DOUBLE
#define MD_PRECISION md_double
#else
#define MD_PRECISION md_mixed
#endif

namespace MD_PRECISION {

// transfer.cu
cudaError_t load_positions(const md_gpu_system *system, const double *position,
                           const uint8_t *kinds);
cudaError_t load_array(const md_gpu_system *system, md_state_array array, const double *in);
cudaError_t export_array(const md_gpu_system *system, md_state_array array, double *out);
cudaError_t export_field(const md_gpu_system *system, md_field field, size_t first, size_t count,
                         double *out);
cudaError_t export_pairs(const md_gpu_system *system, md_pair *pairs, unsigned *count);
cudaError_t transpose_samples(const md_gpu_system *system, float *out);

// arrange.cu
cudaError_t sample(const md_gpu_system *system, double *samples);
cudaError_t make_keys(const md_gpu_system *system, const md_bins *bins, md_gpu_sort_pass pass,
                      const int *order, uint32_t *keys, int *values);
cudaError_t reorder(const md_gpu_system *system, const md_bins *bins, const int *order,
                    md_gpu_atom_info *info, md_gpu_identity *identity);
cudaError_t fill_bins(const md_gpu_system *system, const md_bins *bins);
cudaError_t set_displacement_limits(const md_gpu_system *system,
                                    const md_gpu_displacement_limits *limits);

// build_tiles.cu
cudaError_t build_tiles(const md_gpu_system *system, const md_bins *bins, double wide_margin,
                        md_gpu_build_stats *build_stats);

// pair_list.cu
cudaError_t build_pair_list(const md_gpu_system *system, const md_bins *bins,
                            const md_pair_cutoffs *cutoffs, unsigned long long *entries);

// flat.cu, persistent.cu and dynamic.cu
namespace nve {
cudaError_t initial_integrate(const md_gpu_system *system);
cudaError_t step(const md_gpu_system *system);
cudaError_t finish(const md_gpu_system *system);
cudaError_t many_steps(const md_gpu_system *system, int steps);
cudaError_t many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor);
cudaError_t parent(const md_gpu_system *system, bool move, bool finish);
} // namespace nve

// flat_coupled.cu, persistent_coupled.cu and dynamic.cu
cudaError_t schedule(const md_gpu_system *system, int64_t step, int count);
namespace coupled {
cudaError_t initial_integrate(const md_gpu_system *system);
cudaError_t step(const md_gpu_system *system);
cudaError_t finish(const md_gpu_system *system);
cudaError_t deferred_step(const md_gpu_system *system, bool pending);
cudaError_t complete_step(const md_gpu_system *system);
// What `finish` does after the integrator state is updated.
cudaError_t rescale_and_observe(const md_gpu_system *system);
cudaError_t many_steps(const md_gpu_system *system, int steps);
cudaError_t many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor);
cudaError_t parent(const md_gpu_system *system, bool move, bool finish);
} // namespace coupled

// lists.cu
cudaError_t build_list(const md_gpu_system *system, const md_bins *bins, const md_gpu_list *list,
                       md_gpu_list_stats *stats);

// unfused.cu, unfused_dynamic.cu, rebo.cu and nep.cu
bool overlaps_launches();
namespace unfused {
cudaError_t nve_step(const md_gpu_system *system);
cudaError_t nve_finish(const md_gpu_system *system);
cudaError_t nve_parent(const md_gpu_system *system, bool move, bool finish);
cudaError_t coupled_step(const md_gpu_system *system);
cudaError_t coupled_finish(const md_gpu_system *system);
cudaError_t coupled_parent(const md_gpu_system *system, bool move, bool finish);
} // namespace unfused
namespace rebo {
size_t table_bytes(const md_bonded *bonded);
void fill_table(void *table, const md_bonded *bonded);
size_t workspace_bytes(const md_gpu_system *system);
} // namespace rebo
namespace nep {
size_t table_bytes(const md_bonded *bonded);
void fill_table(void *table, const md_bonded *bonded);
size_t workspace_bytes(const md_gpu_system *system);
} // namespace nep

// untiled.cu
namespace untiled {
size_t workspace_bytes(const md_gpu_system *system);
cudaError_t nve_step(const md_gpu_system *system);
cudaError_t nve_finish(const md_gpu_system *system);
cudaError_t coupled_step(const md_gpu_system *system);
cudaError_t coupled_finish(const md_gpu_system *system);
} // namespace untiled

// interlayer.cu
namespace interlayer {
double fill_table(void *table, const md_interlayer *force);
size_t workspace_bytes(const md_gpu_system *system);
cudaError_t evaluate(const md_gpu_system *system);
} // namespace interlayer

__device__ inline int layer_of(const md_gpu_system &system, int atom) {
    return system.layer[system.identity[atom].id];
}

// The block size of kernels that have one thread for each atom.
constexpr int BLOCK = 256;

__host__ __device__ inline int blocks_for(int count) {
    return (count + BLOCK - 1) / BLOCK;
}

__device__ inline int thread_atom() {
    return blockIdx.x * BLOCK + threadIdx.x;
}

// Takes the blocks in reverse order. A kernel then begins with the atoms that the stencil left in
// the L2 cache, and ends with those that the stencil needs first.
__device__ inline int reverse_thread_atom() {
    return (gridDim.x - 1 - blockIdx.x) * BLOCK + threadIdx.x;
}

} // namespace MD_PRECISION
