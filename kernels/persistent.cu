// The persistent form of the flat kernel, which takes many NVE steps in one launch.
#include "persistent.cuh"

namespace MD_PRECISION {

struct nve_atom : persistent_atom {
    fixed shift[3]; // the periodic shift of the halo atom that it receives
};

// Puts this thread's local and halo atoms in shared memory. Returns false if the halo atom's
// message did not arrive.
static __device__ bool place_atoms(const launch &l, const exchange &e, const tile &t,
                                   const nve_atom &me, int elapsed) {
    delay_if_asked(l, l.step + elapsed);
    if (threadIdx.x < t.locals)
        place_atom(threadIdx.x, me.m.x);
    if (me.source < 0)
        return true;
    fixed x[3];
    bool arrived = await_source<1>(l, e, me, &x, elapsed);
    for (int c = 0; c < 3; c++)
        x[c] += me.shift[c];
    place_atom(t.locals + reverse_rank(), x);
    return arrived;
}

template <bool MultiElement, int Blocks>
__global__ void __launch_bounds__(MD_GPU_MAX_THREADS, Blocks)
    persistent_kernel(const __grid_constant__ launch l, const exchange e) {
    constexpr unsigned Form = MultiElement ? MULTI_ELEMENT : SINGLE_ELEMENT;
    if (cancelled(l, l.step))
        return;
    tile t = read_tile_header(l);
    bool is_local = threadIdx.x < t.locals;
    md_gpu_halo halo = load_halo_entry(l);
    nve_atom me = {load_persistent_atoms<MultiElement>(l, t, reverse_rank(), halo)};
    halo_shift(l, halo.code, me.shift);
    publish<1>(l, e, me, &me.m.x, 0);
    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        bool arrived = place_atoms(l, e, t, me, elapsed);
        force_result out;
        if (!stencil<Form>(l, t, me, l.step + elapsed, arrived, out)) {
            raise_stop_flag(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        if (is_local) {
            kick(l, me.m, out.acceleration);
            kick(l, me.m, out.acceleration);
            drift(l, me.m, l.step + elapsed);
        }
        publish<1>(l, e, me, &me.m.x, elapsed + 1);

        // The list checks overlap the halo exchange.
        check_lists(l, t, load_outer_pairs(l, t, threadIdx.x), unpacked(me.info), elapsed);
        __syncthreads(); // the checks have read this step's positions before the next are placed
    }
    if (is_local)
        store_motion(l, atom_or_first(l, t), me.m);
}

static auto kernel_for(const md_gpu_system *system) {
    if (has_room(system))
        return system->multi_element ? persistent_kernel<true, 1> : persistent_kernel<false, 1>;
    return system->multi_element ? persistent_kernel<true, MD_BLOCKS>
                                 : persistent_kernel<false, MD_BLOCKS>;
}

cudaError_t nve::many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor) {
    return persistent_blocks(kernel_for(system), system, per_multiprocessor);
}

cudaError_t nve::many_steps(const md_gpu_system *system, int steps) {
    return launch_persistent(kernel_for(system), system, steps);
}

} // namespace MD_PRECISION
