// The flat kernel's plain step, one to a launch: force and integration fused.
#include "stencil.cuh"

namespace MD_PRECISION {

static __global__ void open_kernel(const __grid_constant__ launch l) {
    kick_and_drift(l, 1);
}

template <bool Alloy, task Task> MD_STENCIL_KERNEL flat_kernel(const __grid_constant__ launch l) {
    run_tile<Alloy, Task>(l);
}

template <task Task> static cudaError_t launch_flat(const md_gpu_system *system) {
    auto kernel = system->alloy ? flat_kernel<true, Task> : flat_kernel<false, Task>;
    const md_gpu_tiles &tiles = system->tiles;
    kernel<<<tiles.count, tiles.threads, shared_bytes(system), system->stream>>>(
        launch_of(*system));
    return cudaGetLastError();
}

cudaError_t plain::open(const md_gpu_system *system) {
    open_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(launch_of(*system));
    return cudaGetLastError();
}

cudaError_t plain::step(const md_gpu_system *system) {
    return launch_flat<STEP>(system);
}

cudaError_t plain::finish(const md_gpu_system *system) {
    return launch_flat<FINISH>(system);
}

} // namespace MD_PRECISION
