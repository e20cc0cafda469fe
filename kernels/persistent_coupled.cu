// The persistent form of the flat kernel, which takes many coupled steps in one launch. Every block
// waits for the global sums, and updates its own copy of the integrator state, which saves a second
// trip through device memory.
#include "coupled.cuh"
#include "persistent.cuh"

namespace MD_PRECISION {

template <bool MultiElement, variant Variant, int Blocks>
__global__ void __launch_bounds__(MD_GPU_MAX_THREADS, Blocks)
    coupled_persistent_kernel(const __grid_constant__ launch l, const exchange e,
                              const __grid_constant__ coupling d) {
    constexpr unsigned Form = FORM_OF<MultiElement, Variant>;
    md_features features = narrow(d.features, Variant);
    features.added_forces = false; // a step that has these needs launches of their own
    features.groups.pressures = 0;
    if (cancelled(l, l.step))
        return;
    tile t = read_tile_header(l);
    persistent_atom me = load_persistent_atoms<MultiElement>(l, e, t);
    const atom_label label = label_of(l, d, features, atom_or_first(l, t));
    load_integrator(d, l.step);

    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        uint32_t step = l.step + elapsed;

        md_step s = step_with(features, step);
        bool arrived = place_persistent_atoms(l, e, t, me, elapsed);
        force_result out;
        if (!stencil<Form>(l, t, me, step, arrived, out)) {
            raise_stop_flag(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        md_atom one = final_integrate_atom(
            l, d, s, t.locals, me, out.acceleration, atom_or_first(l, t), label, step,
            [&](md_real virial[9]) { gather_virial<Form>(l, me.central, out, virial); });
        delay_if_asked(l, step + 2);
        // Every warp's sums are in shared memory, and all threads have read the old coefficients.
        __syncthreads();
        add_block_sums<true>(d, features, step, t.locals);

        // The schedule fetch and the list checks overlap the global sum.
        if (warp_has(FETCH_SCHEDULE))
            copy_across(block_integrator().schedule[(step + 1) & 1],
                        d.batch_buffer->step_record[step + 2].schedule, lane(), 32);
        check_lists(l, t, load_outer_pairs(l, t, threadIdx.x), me.info, elapsed);
        // FIRE's coefficients depend on the prepared cell, so one warp then does both.
        if (features.moving_cell && warp_has(features.minimizer ? SUM_AND_BATHS : PREPARE_CELL))
            prepare_cell();
        if (features.moving_cell && blockIdx.x == 0 && warp_has(CHECK_STRETCH))
            check_stretch(l, d, step);
        if (warp_has(SUM_AND_BATHS)) {
            arrived = read_global_sums<true>(d, features, step, e.poll_limit);
            update_coefficients(s);
        }

        // The new coefficients are in shared memory, and the checks have read this step's
        // positions.
        if (!__syncthreads_and(arrived)) {
            raise_stop_flag(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        if (threadIdx.x < t.locals) {
            md_atom_rescale(&one, s, &block_integrator().coefficients);
            initial_integrate_atom(l, d, s, block_integrator().coefficients, atom_or_first(l, t),
                                   one, me.m, step);
        }
        publish(l, e, me, elapsed + 1);

        // The barostat and the energy tally are updated during the halo exchange.
        if (features.moving_cell && warp_has(MOVE_CELL))
            move_cell(s);
        if (warp_has(SUM_AND_BATHS))
            md_integrator_tally(&block_integrator().integrator_state, s, block_integrator().sums);
    }
    if (threadIdx.x < t.locals)
        store_motion(l, atom_or_first(l, t), me.m);
    if (blockIdx.x == 0)
        store_integrator(d.batch_buffer->step_record[l.step + e.steps]);
}

template <int Blocks> static auto kernel_with(const md_gpu_system *system) {
    md_features features = system->features;
    features.added_forces = false;
    if (system->multi_element) {
        variant kind = variant_of(features, {BATH, NOTHING_EXTERNAL});
        return kind == BATH ? coupled_persistent_kernel<true, BATH, Blocks>
               : kind == NOTHING_EXTERNAL
                   ? coupled_persistent_kernel<true, NOTHING_EXTERNAL, Blocks>
                   : coupled_persistent_kernel<true, ANYTHING, Blocks>;
    }
    variant kind = variant_of(
        features, {BATH, BATH_AND_CELL, BATH_AND_HEAT, BATH_AND_GROUPS, NOTHING_EXTERNAL});
    return kind == BATH               ? coupled_persistent_kernel<false, BATH, Blocks>
           : kind == BATH_AND_CELL    ? coupled_persistent_kernel<false, BATH_AND_CELL, Blocks>
           : kind == BATH_AND_HEAT    ? coupled_persistent_kernel<false, BATH_AND_HEAT, Blocks>
           : kind == BATH_AND_GROUPS  ? coupled_persistent_kernel<false, BATH_AND_GROUPS, Blocks>
           : kind == NOTHING_EXTERNAL ? coupled_persistent_kernel<false, NOTHING_EXTERNAL, Blocks>
                                      : coupled_persistent_kernel<false, ANYTHING, Blocks>;
}

static auto kernel_for(const md_gpu_system *system) {
    return has_room(system) ? kernel_with<1>(system) : kernel_with<MD_BLOCKS>(system);
}

cudaError_t coupled::many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor) {
    return persistent_blocks(kernel_for(system), system, per_multiprocessor);
}

cudaError_t coupled::many_steps(const md_gpu_system *system, int steps) {
    return launch_persistent(kernel_for(system), system, steps, coupling_of(*system));
}

} // namespace MD_PRECISION
