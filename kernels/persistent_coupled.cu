// The persistent form of the flat kernel, which takes many coupled steps in one launch. Every block
// waits for the global sums, and updates its own copy of the integrator state, which saves a second
// trip through device memory.
//
// An atom cannot move until the sums are complete. So that a step waits only once, tiles exchange
// velocities and accelerations meanwhile, and each tile moves its halo atoms by itself.
#include "coupled.cuh"
#include "persistent.cuh"

namespace MD_PRECISION {

// This thread's place in the halo. The last two warps update the baths and the cell, so they come
// last.
static __device__ int halo_rank() {
    int rank = reverse_rank() - min(64, int(blockDim.x));
    return rank < 0 ? rank + blockDim.x : rank;
}

static __device__ void publish_atom(const launch &l, const exchange &e, const persistent_atom &me,
                                    const md_atom &one, int elapsed) {
    fixed vectors[2][3];
    for (int c = 0; c < 3; c++) {
        vectors[0][c] = md_bits_of(one.v[c]);
        vectors[1][c] = md_bits_of(one.a[c]);
    }
    publish<2>(l, e, me, vectors, elapsed);
}

// Gets this thread's halo atom as the final integrate left it. Returns false if it did not arrive.
static __device__ bool receive_atom(const launch &l, const exchange &e, const coupling &d,
                                    md_features features, const persistent_atom &me, int elapsed,
                                    md_atom &halo) {
    packed_info info = load_info(l, me.source);
    halo.inverse_mass = l.inverse_mass[me.source];
    halo.memberships = label_of(l, d, features, me.source).memberships;
    fixed vectors[2][3];
    bool arrived = await_source<2>(l, e, me, vectors, elapsed);
    halo.integration_group = unpacked(info).integration_group;
    for (int c = 0; c < 3; c++) {
        halo.v[c] = md_real_of(vectors[0][c]);
        halo.a[c] = md_real_of(vectors[1][c]);
    }
    return arrived;
}

// Ends `step` for the atom in a slot of shared memory, and moves it to the next.
static __device__ void move_in_slot(const launch &l, const coupling &d, md_step s, int slot,
                                    int atom, md_atom one, motion &m, const fixed shift[3],
                                    uint32_t step, bool checked) {
    md_atom_rescale(&one, s, &block_integrator().coefficients);
    initial_integrate_atom(l, d, s, block_integrator().coefficients, atom, one, m, step, checked);
    const fixed x[3] = {m.x[0] + shift[0], m.x[1] + shift[1], m.x[2] + shift[2]};
    place_atom(slot, x);
}

// Only a reflecting wall needs to know the position without its periodic shift.
static __device__ void move_halo_atom(const launch &l, const coupling &d, md_step s, const tile &t,
                                      int atom, const md_atom &halo, uint32_t step) {
    int slot = t.locals + halo_rank();
    fixed shift[3] = {};
    if (s.features.reflecting_walls)
        halo_shift(l, load_halo_entry(l, halo_rank()).code, shift);
    motion m;
    for (int c = 0; c < 3; c++)
        m.x[c] = shared().position[slot][c] - shift[c];
    move_in_slot(l, d, s, slot, atom, halo, m, shift, step, false);
}

static __device__ void tally(md_features features, uint32_t step) {
    if (warp_has(SUM_AND_BATHS))
        md_integrator_tally(&block_integrator().integrator_state, step_with(features, step),
                            block_integrator().sums);
}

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
    persistent_atom me =
        load_persistent_atoms<MultiElement>(l, t, halo_rank(), load_halo_entry(l, halo_rank()));
    if (threadIdx.x < t.locals)
        place_atom(threadIdx.x, me.m.x);
    place_halo<false>(l, t, load_halo_atom(l, load_halo_entry(l), up_to_date{}), {});
    const atom_label label = label_of(l, d, features, atom_or_first(l, t));
    load_integrator(d, l.step);

    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        uint32_t step = l.step + elapsed;

        md_step s = step_with(features, step);
        force_result out;
        stencil<Form>(l, t, me, step, true, out);

        // The last step's energy tally overlaps the final integrate, which other warps do.
        if (elapsed > 0)
            tally(features, step - 1);
        md_atom one = final_integrate_atom(
            l, d, s, t.locals, me, out.acceleration, atom_or_first(l, t), label, step,
            [&](md_real virial[9]) { gather_virial<Form>(l, me.central, out, virial); });
        publish_atom(l, e, me, one, elapsed);
        delay_if_asked(l, step + 2);
        // Every warp's sums are in shared memory, and all threads have read the old coefficients.
        __syncthreads();
        add_block_sums<true>(d, features, step, t.locals);

        // The schedule fetch, the list checks and the halo exchange overlap the global sum.
        if (warp_has(FETCH_SCHEDULE))
            copy_across(block_integrator().schedule[(step + 1) & 1],
                        d.batch_buffer->step_record[step + 2].schedule, lane(), 32);
        check_lists(l, t, load_outer_pairs(l, t, threadIdx.x), unpacked(me.info), elapsed);
        // FIRE's coefficients depend on the prepared cell, so one warp then does both.
        if (features.moving_cell && warp_has(features.minimizer ? SUM_AND_BATHS : PREPARE_CELL))
            prepare_cell();
        if (features.moving_cell && blockIdx.x == 0 && warp_has(CHECK_STRETCH))
            check_stretch(l, d, step);
        md_atom halo;
        bool arrived = me.source < 0 || receive_atom(l, e, d, features, me, elapsed, halo);
        if (warp_has(SUM_AND_BATHS)) {
            __syncwarp(); // the lanes that have received an atom poll together with the others
            arrived &= read_global_sums<true>(d, features, step, e.poll_limit);
            update_coefficients(s);
        }

        // The new coefficients are in shared memory, and the checks have read this step's
        // positions.
        if (!__syncthreads_and(arrived)) {
            raise_stop_flag(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        delay_if_asked(l, step);
        const fixed no_shift[3] = {};
        if (threadIdx.x < t.locals)
            move_in_slot(l, d, s, threadIdx.x, atom_or_first(l, t), one, me.m, no_shift, step,
                         true);
        if (me.source >= 0)
            move_halo_atom(l, d, s, t, me.source, halo, step);
        if (features.moving_cell && warp_has(MOVE_CELL))
            move_cell(s);
    }
    tally(features, l.step + e.steps - 1);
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
