// The flat kernel's plain steps, many to a launch.
#include "persistent.cuh"

namespace MD_PRECISION {

template <bool Alloy, int Blocks>
__global__ void __launch_bounds__(MD_GPU_MAX_SITES, Blocks)
    resident_kernel(const __grid_constant__ launch l, const exchange e) {
    if (cancelled(l, l.step))
        return;
    tile t = open_tile(l);
    bool owner = threadIdx.x < t.own;
    resident me = move_in<Alloy>(l, e, t);
    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        bool arrived = place_residents(l, e, t, me, elapsed);
        outcome out;
        if (!stencil < Alloy ? ALLOY : PLAIN > (l, t, me, l.step + elapsed, arrived, out)) {
            raise_alarm(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        if (owner) {
            kick(l, me.m, out.acceleration);
            kick(l, me.m, out.acceleration);
            drift(l, me.m, l.step + elapsed);
        }
        publish(l, e, me, elapsed + 1);

        // The letters are on their way meanwhile.
        check_lists(l, t, load_watches(l, t, threadIdx.x), me.anchor, elapsed);
        __syncthreads(); // the checks have read this step's positions before the next are placed
    }
    if (owner)
        store_motion(l, atom_or_first(l, t), me.m);
}

static auto kernel_for(const md_gpu_system *system) {
    if (has_room(system))
        return system->alloy ? resident_kernel<true, 1> : resident_kernel<false, 1>;
    return system->alloy ? resident_kernel<true, MD_BLOCKS> : resident_kernel<false, MD_BLOCKS>;
}

cudaError_t plain::many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor) {
    return resident_blocks(kernel_for(system), system, per_multiprocessor);
}

cudaError_t plain::many_steps(const md_gpu_system *system, int steps) {
    return launch_resident(kernel_for(system), system, steps);
}

} // namespace MD_PRECISION
