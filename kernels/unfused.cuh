// The kernels that integrate the atoms if the bonded force is not fused into the step. They follow
// that force's own launches, and have a thread for each atom. unfused_step.cuh defines them, and
// says what they need of `Sums`.
#pragma once

#include "coupled.cuh"
#include "forces/force_sums.h"

namespace MD_PRECISION {

// What run_tile does after the stencil.
template <task Task, typename Sums>
__global__ void unfused_nve_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ Sums sums);

// What final_integrate_tile does after the stencil.
template <typename Sums>
__global__ void unfused_final_integrate_kernel(const __grid_constant__ launch l,
                                               const __grid_constant__ coupling d,
                                               const __grid_constant__ Sums sums);

// Ends a coupled step whose integrator state is updated: rescales, and takes the totals.
template <typename Sums>
cudaError_t unfused_rescale_and_observe(const md_gpu_system *system, const Sums &sums);

} // namespace MD_PRECISION
