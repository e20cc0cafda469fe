// The dynamic kernel for a bonded force that is not fused into the step. The parents are those of
// dynamic.cu, and their children are the kernels that unfused.cu launches from the host.
#include "child_launch.cuh"
#include "unfused.cuh"
#include "unfused_force.cuh"

namespace MD_PRECISION {

static __global__ void nve_parent_kernel(const __grid_constant__ launch l, bool move, bool finish,
                                         const __grid_constant__ child_grid child,
                                         const __grid_constant__ unfused_force force) {
    if (is_launching_thread(l, child)) {
        int blocks = blocks_for(l.count);
        launch_force(child.l, force, {cudaStreamTailLaunch});
        if (finish)
            unfused_nve_kernel<FINISH>
                <<<blocks, child.threads, 0, cudaStreamTailLaunch>>>(child.l, force.sums());
        else
            unfused_nve_kernel<FORCE>
                <<<blocks, child.threads, 0, cudaStreamTailLaunch>>>(child.l, force.sums());
        report_launch(child.l);
    }
    if (move)
        kick_and_drift(l, 2);
}

static __global__ void coupled_parent_kernel(const __grid_constant__ launch l,
                                             const __grid_constant__ coupling d, bool move,
                                             bool finish, const __grid_constant__ child_grid child,
                                             const __grid_constant__ unfused_force force,
                                             const __grid_constant__ interlayer_launch f) {
    if (is_launching_thread(l, child)) {
        launch_force(child.l, force, {cudaStreamTailLaunch});
        launch_added_children(child.l, d, f, finish);
        unfused_final_integrate_kernel<<<blocks_for(l.count), child.threads, 0,
                                         cudaStreamTailLaunch>>>(child.l, d, force.sums());
        launch_update_child(child.l, d);
    }
    if (move)
        rescale_and_move_atom(l, d, coefficients_of(d.batch_buffer->step_record[l.step + 1]), true,
                              true);
}

cudaError_t unfused::nve_parent(const md_gpu_system *system, bool move, bool finish) {
    nve_parent_kernel<<<move ? blocks_for(system->count) : 1, BLOCK, 0, system->stream>>>(
        launch_of(*system), move, finish, child_of(system, move, BLOCK),
        unfused_force_of(after_parent(system, move), finish));
    return cudaGetLastError();
}

cudaError_t unfused::coupled_parent(const md_gpu_system *system, bool move, bool finish) {
    md_gpu_system after = after_parent(system, move);
    unfused_force force = unfused_force_of(after, finish);
    coupled_parent_kernel<<<move ? blocks_for(system->count) : 1, BLOCK, 0, system->stream>>>(
        launch_of(*system), coupling_of_parent(system, move, finish), move, finish,
        child_of(system, move, BLOCK), force, interlayer_launch_of(after, finish));
    return finish ? unfused_rescale_and_observe(&after, force.sums()) : cudaGetLastError();
}

} // namespace MD_PRECISION
