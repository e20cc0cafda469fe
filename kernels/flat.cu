// The NVE step of the flat kernel, at one launch per step. One kernel computes the forces and
// integrates, with a block for each tile: see run_tile in stencil.cuh.
//
// A run of n steps is initial_integrate, n - 1 calls of step, and finish. persistent.cu takes many
// steps in one launch, and flat_coupled.cu has the step with thermostats and other features.
#include "chained_launch.cuh"
#include "stencil.cuh"

namespace MD_PRECISION {

// The first half kick and the drift, from the accelerations that the last `finish` stored.
static __global__ void initial_integrate_kernel(const __grid_constant__ launch l) {
    kick_and_drift(l, 1);
}

template <bool MultiElement, task Task>
MD_STENCIL_KERNEL flat_kernel(const __grid_constant__ launch l) {
    md_gpu_halo halo = load_halo_entry(l); // no step writes the tables, so this need not wait
    wait_for_last_kernel(l);
    run_tile<MultiElement, Task>(l, halo);
}

template <task Task> static cudaError_t launch_flat(const md_gpu_system *system) {
    auto kernel = system->multi_element ? flat_kernel<true, Task> : flat_kernel<false, Task>;
    launch l = launch_of(*system);
    launch_chained(kernel, {l.tiles.count, l.tiles.threads, shared_bytes(system)},
                   chain_of(*system), l);
    return cudaGetLastError();
}

cudaError_t nve::initial_integrate(const md_gpu_system *system) {
    initial_integrate_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(
        launch_of(*system));
    return cudaGetLastError();
}

cudaError_t nve::step(const md_gpu_system *system) {
    return launch_flat<STEP>(system);
}

cudaError_t nve::finish(const md_gpu_system *system) {
    return launch_flat<FINISH>(system);
}

} // namespace MD_PRECISION
