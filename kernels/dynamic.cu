// The dynamic kernel: a Verlet parent kernel moves the atoms, and launches the force computation as
// a child grid. Such a device launch (dynamic parallelism) needs relocatable code.
//
// A parent cannot wait for its child, and an ordinary child would see only the writes that the
// launching thread sees. So every child is a tail launch, which starts after the whole parent grid
// has moved its atoms, and ends before the next kernel of the stream.
#include "child_launch.cuh"

namespace MD_PRECISION {

// ---- The NVE step ----

template <bool MultiElement, task Task>
MD_STENCIL_KERNEL force_child(const __grid_constant__ launch l) {
    run_tile<MultiElement, Task>(l, load_halo_entry(l));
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
    kernel<<<blocks, BLOCK, 0, system->stream>>>(launch_of(*system), move,
                                                 child_of(system, move, system->tiles.threads));
    return cudaGetLastError();
}

// ---- The coupled step ----

template <bool AllValues>
__global__ void pair_child(const __grid_constant__ launch l, const __grid_constant__ coupling d) {
    compute_pair_forces<AllValues>(l, d);
}

__global__ void positions_child(const __grid_constant__ launch l,
                                const __grid_constant__ coupling d) {
    store_position_by_id(l, d);
}

template <bool MultiElement>
MD_STENCIL_KERNEL final_integrate_child(const __grid_constant__ launch l,
                                        const __grid_constant__ coupling d) {
    final_integrate_tile<COUPLED<MultiElement>>(l, d, d.features, load_halo_entry(l));
}

__global__ void update_child(const __grid_constant__ launch l, const __grid_constant__ coupling d) {
    load_integrator(d, l.step);
    update_integrator(l, d, d.features, l.step);
}

__device__ void launch_added_children(const launch &l, const coupling &d,
                                      const interlayer_launch &f, bool observed) {
    int blocks = pair_force_blocks(l.count);
    if (d.pairs.table && needs_all_values(d, observed))
        pair_child<true><<<blocks, BLOCK, 0, cudaStreamTailLaunch>>>(l, d);
    else if (d.pairs.table)
        pair_child<false><<<blocks, BLOCK, 0, cudaStreamTailLaunch>>>(l, d);
    if (d.features.groups.pressures > 0)
        positions_child<<<blocks_for(l.count), BLOCK, 0, cudaStreamTailLaunch>>>(l, d);
    launch_interlayer(l, f, {cudaStreamTailLaunch});
    report_launch(l);
}

__device__ void launch_update_child(const launch &l, const coupling &d) {
    update_child<<<1, 32, 0, cudaStreamTailLaunch>>>(l, d);
    report_launch(l);
}

// The parent rescales the velocities of the last step and moves the atoms. Its children compute the
// added forces, run the stencil, and update the integrator state. Tail launches run in order, so
// each child finds the results of the one before it complete.
template <bool MultiElement>
__global__ void coupled_parent(const __grid_constant__ launch l, const __grid_constant__ coupling d,
                               bool move, bool finish, const __grid_constant__ child_grid child,
                               const __grid_constant__ interlayer_launch f) {
    if (is_launching_thread(l, child)) {
        launch_added_children(child.l, d, f, finish);
        final_integrate_child<MultiElement>
            <<<l.tiles.count, child.threads, child.shared_bytes, cudaStreamTailLaunch>>>(child.l,
                                                                                         d);
        report_launch(child.l);
        launch_update_child(child.l, d);
    }
    if (move)
        rescale_and_move_atom(l, d, coefficients_of(d.batch_buffer->step_record[l.step + 1]), true,
                              true);
}

cudaError_t coupled::parent(const md_gpu_system *system, bool move, bool finish) {
    auto kernel = system->multi_element ? coupled_parent<true> : coupled_parent<false>;
    int blocks = move ? blocks_for(system->count) : 1;
    md_gpu_system after = after_parent(system, move);
    kernel<<<blocks, BLOCK, 0, system->stream>>>(
        launch_of(*system), coupling_of_parent(system, move, finish), move, finish,
        child_of(system, move, system->tiles.threads), interlayer_launch_of(after, finish));
    return finish ? rescale_and_observe(&after) : cudaGetLastError();
}

} // namespace MD_PRECISION
