// The dynamic kernel: a Verlet parent kernel moves the atoms, and launches the force computation as
// a child grid. This is the only file with device launches (dynamic parallelism), and the only one
// built as relocatable code.
//
// A parent cannot wait for its child, and an ordinary child would see only the writes that the
// launching thread sees. So every child is a tail launch, which starts after the whole parent grid
// has moved its atoms, and ends before the next kernel of the stream.
#include "coupled.cuh"

namespace MD_PRECISION {

// The argument and the block size of a stencil child, which the host prepares for the parent.
struct child_grid {
    launch l;
    int threads, shared_bytes;
};

// If the parent is to `move` the atoms, the child reads the state that the parent writes.
static child_grid child_of(const md_gpu_system *system, bool move) {
    md_gpu_system after = *system;
    if (move)
        md_gpu_system_pass(&after, 1);
    // A test makes the launch fail by asking for more threads than a block may have.
    int threads = system->fail_child_launch ? 2048 : system->tiles.threads;
    return {launch_of(after), threads, int(shared_bytes(system))};
}

// One thread of the parent launches the children, unless an earlier step has set the stop flag.
static __device__ bool is_launching_thread(const launch &l, const child_grid &child) {
    return blockIdx.x == 0 && threadIdx.x == 0 && !cancelled(l, child.l.step);
}

// Only the launching thread learns that a launch failed, so it passes the error to the host.
static __device__ void report_launch(const launch &child) {
    cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) {
        child.status->child_error = status;
        raise_stop_flag(child, child.step, MD_GPU_CHILD_FAILED);
    }
}

// ---- The NVE step ----

template <bool MultiElement, task Task>
MD_STENCIL_KERNEL force_child(const __grid_constant__ launch l) {
    run_tile<MultiElement, Task>(l);
}

// The parent ends the last step with a half kick, and begins the next with a half kick and a drift.
// The launch comes first in the code, but the child runs after the atoms have moved.
template <bool MultiElement, task Task>
__global__ void verlet_parent(const __grid_constant__ launch l, bool move,
                              const __grid_constant__ child_grid child) {
    if (is_launching_thread(l, child)) {
        force_child<MultiElement, Task>
            <<<l.tiles.count, child.threads, child.shared_bytes, cudaStreamTailLaunch>>>(child.l);
        report_launch(child.l);
    }
    if (move)
        kick_and_drift(l, 2);
}

cudaError_t nve::parent(const md_gpu_system *system, bool move, bool finish) {
    auto kernel = system->multi_element ? verlet_parent<true, FORCE> : verlet_parent<false, FORCE>;
    if (finish)
        kernel = system->multi_element ? verlet_parent<true, FINISH> : verlet_parent<false, FINISH>;
    int blocks = move ? blocks_for(system->count) : 1;
    kernel<<<blocks, BLOCK, 0, system->stream>>>(launch_of(*system), move, child_of(system, move));
    return cudaGetLastError();
}

// ---- The coupled step ----

template <bool AllValues>
__global__ void pair_child(const __grid_constant__ launch l, const __grid_constant__ coupling d) {
    compute_pair_forces<AllValues>(l, d);
}

template <bool MultiElement>
MD_STENCIL_KERNEL final_integrate_child(const __grid_constant__ launch l,
                                        const __grid_constant__ coupling d) {
    final_integrate_tile<MultiElement>(l, d);
}

__global__ void update_child(const __grid_constant__ launch l, const __grid_constant__ coupling d) {
    update_integrator(l, d);
}

// The parent rescales the velocities of the last step and moves the atoms. Its children compute the
// pair forces, run the stencil, and update the integrator state. Tail launches run in order, so
// each child finds the results of the one before it complete.
template <bool MultiElement>
__global__ void coupled_parent(const __grid_constant__ launch l, const __grid_constant__ coupling d,
                               bool move, bool finish, const __grid_constant__ child_grid child) {
    if (is_launching_thread(l, child)) {
        if (d.features.added_forces) {
            int blocks = pair_force_blocks(l.count);
            if (needs_all_values(d, finish))
                pair_child<true><<<blocks, BLOCK, 0, cudaStreamTailLaunch>>>(child.l, d);
            else
                pair_child<false><<<blocks, BLOCK, 0, cudaStreamTailLaunch>>>(child.l, d);
            report_launch(child.l);
        }
        final_integrate_child<MultiElement>
            <<<l.tiles.count, child.threads, child.shared_bytes, cudaStreamTailLaunch>>>(child.l,
                                                                                         d);
        report_launch(child.l);
        update_child<<<1, 32, 0, cudaStreamTailLaunch>>>(child.l, d);
        report_launch(child.l);
    }
    if (move)
        rescale_and_move_atom(l, d, coefficients_of(d.batch_buffer->step_record[l.step + 1]), true,
                              true);
}

cudaError_t coupled::parent(const md_gpu_system *system, bool move, bool finish) {
    auto kernel = system->multi_element ? coupled_parent<true> : coupled_parent<false>;
    int blocks = move ? blocks_for(system->count) : 1;
    kernel<<<blocks, BLOCK, 0, system->stream>>>(launch_of(*system), coupling_of(*system), move,
                                                 finish, child_of(system, move));
    md_gpu_system after = *system;
    if (move)
        md_gpu_system_pass(&after, 1);
    return finish ? rescale_and_observe(&after) : cudaGetLastError();
}

} // namespace MD_PRECISION
