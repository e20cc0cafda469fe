// The kernels that integrate the atoms if the bonded force is not fused into the step. They follow
// that force's own launches, and have a thread for each atom. unfused.cu defines them.
#pragma once

#include "coupled.cuh"
#include "forces/force_sums.h"

namespace MD_PRECISION {

// What run_tile does after the stencil.
template <task Task>
__global__ void unfused_nve_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ md_force_sums sums);

// What final_integrate_tile does after the stencil.
__global__ void unfused_final_integrate_kernel(const __grid_constant__ launch l,
                                               const __grid_constant__ coupling d,
                                               const __grid_constant__ md_force_sums sums);

// Ends a coupled step whose integrator state is updated: rescales, and takes the totals.
cudaError_t unfused_rescale_and_observe(const md_gpu_system *system, const md_force_sums &sums);

} // namespace MD_PRECISION
