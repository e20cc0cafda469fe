// The flat kernel's driven steps, many to a launch. Every block waits for the sum over all of them,
// and runs its own copy of the control, which saves a second trip through device memory.
#include "driven.cuh"
#include "resident.cuh"

namespace MD_PRECISION {

struct driven_resident : resident {
    int id;
};

template <bool Alloy, int Blocks>
__global__ void __launch_bounds__(MD_GPU_MAX_SITES, Blocks)
    driven_resident_kernel(const __grid_constant__ launch l, const exchange e,
                           const __grid_constant__ driver d) {
    constexpr unsigned Form = DRIVEN<Alloy>;
    if (cancelled(l, l.step))
        return;
    tile t = open_tile(l);
    driven_resident me = {move_in<Alloy>(l, e, t), l.record[atom_or_first(l, t)].id};
    copy_by_block(steer().control, d.beats[l.step].control);
    copy_by_block(steer().turn, turn_of(d.beats[l.step]));

    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        uint32_t step = l.step + elapsed;
        md_gpu_beat &beat = d.beats[step + 1];
        bool arrived = place_residents(l, e, t, me, elapsed);
        copy_by_block(steer().cue, beat.cue);
        outcome out;
        if (!stencil<Form>(l, t, me, step, arrived, out)) {
            raise_alarm(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        md_atom one = close_atom<Form>(l, d, t, me, out, atom_or_first(l, t), me.id, step);
        delay_if_asked(l, step + 2);
        __syncthreads(); // every warp's terms are in shared memory, and all have read the old turn
        post_terms<true>(d, beat, t.own);

        // The sum is on its way meanwhile.
        if (threadIdx.x == 0 && blockIdx.x == 0)
            check_stretch(l, d, step);
        check_lists(l, t, load_watches(l, t, threadIdx.x), me.anchor, elapsed);
        if (threadIdx.x < 32) {
            arrived = collect_terms<true>(d, beat, e.poll_limit);
            run_control(d);
        }

        // The new turn is in shared memory, and the checks have read this step's positions.
        if (!__syncthreads_and(arrived)) {
            raise_alarm(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        if (threadIdx.x < t.own) {
            md_atom_settle(&one, &d.protocol, &steer().turn);
            open_atom(l, d, steer().turn, one, me.m, step);
        }
        publish(l, e, me, elapsed + 1);
    }
    if (threadIdx.x < t.own)
        store_motion(l, atom_or_first(l, t), me.m);
    if (blockIdx.x == 0)
        store_steering(d.beats[l.step + e.steps]);
}

cudaError_t driven::many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor) {
    return resident_blocks(MD_RESIDENT_KERNEL(driven_resident_kernel, system), system,
                           per_multiprocessor);
}

cudaError_t driven::many_steps(const md_gpu_system *system, int steps) {
    return launch_resident(MD_RESIDENT_KERNEL(driven_resident_kernel, system), system, steps,
                           driver_of(*system));
}

} // namespace MD_PRECISION
