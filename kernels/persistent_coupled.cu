// The flat kernel's driven steps, many to a launch. Every block waits for the sum over all of them,
// and runs its own copy of the control, which saves a second trip through device memory.
#include "coupled.cuh"
#include "persistent.cuh"

namespace MD_PRECISION {

// With few warps to a multiprocessor, every branch and instruction fetch adds to the step. So the
// long runs, of one element under one thermostat that scales, have kernels with nothing else in
// them.
enum repertoire { BATH, BATH_AND_CELL, BATH_AND_HEAT, ANYTHING };

__host__ __device__ inline md_traits narrow(md_traits has, repertoire r) {
    if (r == ANYTHING)
        return has;
    md_traits fixed = {r == BATH_AND_HEAT ? has.baths > 0 : 1};
    fixed.tap = r == BATH_AND_HEAT && has.tap;
    fixed.moving_cell = r == BATH_AND_CELL;
    fixed.current = fixed.drive = r == BATH_AND_HEAT;
    return fixed;
}

struct driven_resident : resident {
    int id;
};

template <bool Alloy, repertoire Repertoire, int Blocks>
__global__ void __launch_bounds__(MD_GPU_MAX_SITES, Blocks)
    driven_resident_kernel(const __grid_constant__ launch l, const exchange e,
                           const __grid_constant__ driver d) {
    constexpr unsigned Form =
        Repertoire == BATH || Repertoire == BATH_AND_HEAT ? PLAIN : DRIVEN<Alloy>;
    const md_traits has = narrow(d.traits, Repertoire);
    if (cancelled(l, l.step))
        return;
    tile t = open_tile(l);
    driven_resident me = {move_in<Alloy>(l, e, t), l.record[atom_or_first(l, t)].id};
    load_steering(d, l.step);

    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        uint32_t step = l.step + elapsed;

        md_step s = step_with(has, step);
        bool arrived = place_residents(l, e, t, me, elapsed);
        outcome out;
        if (!stencil<Form>(l, t, me, step, arrived, out)) {
            raise_alarm(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        md_atom one = close_atom<Form>(l, d, s, t, me, out, atom_or_first(l, t), me.id, step);
        delay_if_asked(l, step + 2);
        __syncthreads(); // every warp's terms are in shared memory, and all have read the old turn
        post_terms<true>(d, has, step, t.own);

        // The sum is on its way meanwhile.
        if (on_duty(FETCH_CUE))
            copy_across(steer().cue[(step + 1) & 1], d.score->beat[step + 2].cue, lane(), 32);
        check_lists(l, t, load_watches(l, t, threadIdx.x), me.anchor, elapsed);
        if (has.moving_cell &&
            on_duty(has.minimizer ? SUM_AND_BATHS : PREPARE_CELL)) // FIRE steers by it
            prepare_cell();
        if (has.moving_cell && blockIdx.x == 0 && on_duty(CHECK_STRETCH))
            check_stretch(l, d, step);
        if (on_duty(SUM_AND_BATHS)) {
            arrived = collect_terms<true>(d, has, step, e.poll_limit);
            steer_atoms(s);
        }

        // The new turn is in shared memory, and the checks have read this step's positions.
        if (!__syncthreads_and(arrived)) {
            raise_alarm(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        if (threadIdx.x < t.own) {
            md_atom_settle(&one, s, &steer().turn);
            open_atom(l, s, steer().turn, one, me.m, step);
        }
        publish(l, e, me, elapsed + 1);

        // And so are the letters.
        if (has.moving_cell && on_duty(MOVE_CELL))
            move_cell(s);
        if (on_duty(SUM_AND_BATHS))
            md_control_follow_up(&steer().control, s, steer().sums);
    }
    if (threadIdx.x < t.own)
        store_motion(l, atom_or_first(l, t), me.m);
    if (blockIdx.x == 0)
        store_steering(d.score->beat[l.step + e.steps]);
}

template <int Blocks> static auto kernel_with(const md_gpu_system *system) {
    md_traits has = md_protocol_traits(system->protocol);
    auto fits = [&](repertoire r) {
        md_traits fixed = narrow(has, r);
        fixed.drive &= has.drive; // a drive of zero changes no bit
        return !has.langevin && md_traits_terms(has) == md_traits_terms(fixed);
    };
    return system->alloy         ? driven_resident_kernel<true, ANYTHING, Blocks>
           : fits(BATH)          ? driven_resident_kernel<false, BATH, Blocks>
           : fits(BATH_AND_CELL) ? driven_resident_kernel<false, BATH_AND_CELL, Blocks>
           : fits(BATH_AND_HEAT) ? driven_resident_kernel<false, BATH_AND_HEAT, Blocks>
                                 : driven_resident_kernel<false, ANYTHING, Blocks>;
}

static auto kernel_for(const md_gpu_system *system) {
    return has_room(system) ? kernel_with<1>(system) : kernel_with<MD_BLOCKS>(system);
}

cudaError_t driven::many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor) {
    return resident_blocks(kernel_for(system), system, per_multiprocessor);
}

cudaError_t driven::many_steps(const md_gpu_system *system, int steps) {
    return launch_resident(kernel_for(system), system, steps, driver_of(*system));
}

} // namespace MD_PRECISION
