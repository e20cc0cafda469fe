// Dynamic parallelism: a Verlet parent kernel launches the force computation as a child grid.
// This is the only file with device launches, and the only one built as relocatable code.
#include "stencil.cuh"

namespace MD_PRECISION {

struct child_grid {
    launch l;
    int threads, shared_bytes;
};

template <bool Alloy, task Task> MD_STENCIL_KERNEL force_child(const __grid_constant__ launch l) {
    run_tile<Alloy, Task>(l);
}

// A parent cannot wait for its child, and an ordinary child would see only what the launching
// thread sees. A tail launch starts after the whole parent grid has moved its atoms, and ends
// before the next kernel of the stream.
template <bool Alloy, task Task>
__global__ void verlet_parent(const __grid_constant__ launch l, bool move,
                              const __grid_constant__ child_grid child) {
    if (blockIdx.x == 0 && threadIdx.x == 0 && !cancelled(l, child.l.step)) {
        force_child<Alloy, Task>
            <<<l.tiles.count, child.threads, child.shared_bytes, cudaStreamTailLaunch>>>(child.l);
        // Only the launching thread ever learns of a failure.
        cudaError_t status = cudaGetLastError();
        if (status != cudaSuccess) {
            l.control->child_error = status;
            raise_alarm(l, child.l.step, MD_GPU_CHILD_FAILED);
        }
    }
    if (move)
        kick_and_drift(l, 2);
}

template <task Task> static cudaError_t launch_parent(const md_gpu_system *system, bool move) {
    md_gpu_system after = *system;
    if (move)
        md_gpu_system_pass(&after, 1);
    child_grid child = {launch_of(after), system->tiles.threads, int(shared_bytes(system))};
    if (system->fail_child_launch)
        child.threads = 2048; // more than a block may have
    auto kernel = system->alloy ? verlet_parent<true, Task> : verlet_parent<false, Task>;
    int blocks = move ? blocks_for(system->count) : 1;
    kernel<<<blocks, BLOCK, 0, system->stream>>>(launch_of(*system), move, child);
    return cudaGetLastError();
}

cudaError_t parent(const md_gpu_system *system, bool move, bool finish) {
    return finish ? launch_parent<FINISH>(system, move) : launch_parent<FORCE>(system, move);
}

} // namespace MD_PRECISION
