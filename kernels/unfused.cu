// The steps of the flat kernel for REBO, AIREBO and NEP. These forces reach too far for a tile's
// halo, so they have launches of their own, which leave each atom's force in an md_force_sums.
#include "unfused_force.cuh"
#include "unfused_step.cuh"

namespace MD_PRECISION {

// The dynamic kernel needs these too.
template __global__ void unfused_nve_kernel<FORCE>(const __grid_constant__ launch,
                                                   const __grid_constant__ md_force_sums);
template __global__ void unfused_nve_kernel<FINISH>(const __grid_constant__ launch,
                                                    const __grid_constant__ md_force_sums);
template __global__ void unfused_final_integrate_kernel(const __grid_constant__ launch,
                                                        const __grid_constant__ coupling,
                                                        const __grid_constant__ md_force_sums);
template cudaError_t unfused_rescale_and_observe(const md_gpu_system *, const md_force_sums &);

// Every kernel is compiled for the same GPUs, so one stands for all.
bool overlaps_launches() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, unfused_nve_kernel<STEP, md_force_sums>) ==
               cudaSuccess &&
           attributes.ptxVersion >= 90;
}

static md_force_sums compute_forces(const md_gpu_system *system, const launch &l, bool observed) {
    unfused_force force = unfused_force_of(*system, observed);
    launch_force(l, force, chain_of(*system));
    return force.sums();
}

using steps = unfused_steps<compute_forces>;

cudaError_t unfused::nve_step(const md_gpu_system *system) {
    return steps::nve<STEP>(system);
}

cudaError_t unfused::nve_finish(const md_gpu_system *system) {
    return steps::nve<FINISH>(system);
}

cudaError_t unfused::coupled_step(const md_gpu_system *system) {
    return steps::coupled(system, false);
}

cudaError_t unfused::coupled_finish(const md_gpu_system *system) {
    return steps::coupled(system, true);
}

} // namespace MD_PRECISION
