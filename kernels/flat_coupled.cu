// The coupled step of the flat kernel, where the persistent kernel cannot run. A global sum is
// complete only when its launch ends, so a step takes the three launches of coupled.cuh, after
// those of any pair forces and interlayer force.
//
// The third launch is a second pass over the atoms. Where no other force needs the positions first,
// it is left to the next step, as deferred_move.cuh describes.
#include "chained_launch.cuh"
#include "deferred_move.cuh"

namespace MD_PRECISION {

// Stores the present integrator state. For each step of the batch, computes the schedule and clears
// the global sums.
static __global__ void schedule_kernel(const __grid_constant__ md_integrator integrator,
                                       const __grid_constant__ md_integrator_state integrator_state,
                                       md_gpu_batch_buffer *batch_buffer,
                                       uint32_t first_step_record, int64_t first_step, int count) {
    md_gpu_step_record *step_records = &batch_buffer->step_record[first_step_record];
    int k = thread_atom();
    if (blockIdx.x == 0) {
        copy_by_block(step_records[0].integrator_state, integrator_state);
        if (k < MD_COEFFICIENT_COUNT)
            round_coefficient(coefficients_of(step_records[0]), integrator_state.coefficients, k);
    }
    if (k >= count)
        return;
    step_records[k + 1].schedule = md_schedule_at(&integrator, first_step + k);
    for (auto &sum : batch_buffer->halves)
        sum[first_step_record + k + 1][0] = sum[first_step_record + k + 1][1] = 0;
}

static __global__ void
initial_integrate_kernel(const __grid_constant__ launch l, const __grid_constant__ coupling d,
                         const __grid_constant__ md_real_coefficients coefficients) {
    rescale_and_move_atom(l, d, coefficients, false, true);
}

template <bool AllValues>
static __global__ void pair_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ coupling d) {
    compute_pair_forces<AllValues>(l, d);
}

static __global__ void positions_kernel(const __grid_constant__ launch l,
                                        const __grid_constant__ coupling d) {
    store_position_by_id(l, d);
}

template <bool MultiElement, variant Variant>
MD_STENCIL_KERNEL final_integrate_kernel(const __grid_constant__ launch l,
                                         const __grid_constant__ coupling d,
                                         const __grid_constant__ deferral last) {
    md_gpu_halo halo = blockIdx.x < l.tiles.count ? load_halo_entry(l) : md_gpu_halo{};
    wait_for_last_kernel(l);
    md_features features = narrow(d.features, Variant);
    if (UPDATES_ITSELF<Variant> && blockIdx.x == l.tiles.count) {
        load_integrator(d, l.step - 1);
        update_integrator(l, d, features, l.step - 1);
        return;
    }
    final_integrate_tile<FORM_OF<MultiElement, Variant>>(l, d, features, halo,
                                                         deferred_move<Variant>{l, d, last},
                                                         UPDATES_ITSELF<Variant> && last.pending);
}

static __global__ void update_kernel(const __grid_constant__ launch l,
                                     const __grid_constant__ coupling d) {
    start_next_kernel(l);
    load_integrator(d, l.step);
    wait_for_last_kernel(l);
    update_integrator(l, d, d.features, l.step);
}

static __global__ void rescale_kernel(const __grid_constant__ launch l,
                                      const __grid_constant__ coupling d, bool integrates) {
    wait_for_last_kernel(l);
    rescale_and_move_atom(l, d, coefficients_of(d.batch_buffer->step_record[l.step + 1]), true,
                          integrates);
}

// The totals need the rescaled velocities, so the stencil runs once more. Its multi-element form
// serves for one element too.
MD_STENCIL_KERNEL observe_kernel(const __grid_constant__ launch l,
                                 const __grid_constant__ coupling d) {
    constexpr unsigned Form = COUPLED<true>;
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step + 1);
    tile t;
    one_step_atom me = load_tile<Form, true>(l, t, load_halo_entry(l));
    copy_by_block(block_integrator().coefficients,
                  coefficients_of(d.batch_buffer->step_record[l.step]));
    force_result out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;
    md_totals part = {};
    if (threadIdx.x < t.locals) {
        int atom = atom_or_first(l, t);
        md_real virial[9] = {};
        gather_virial<Form>(l, me.central, out, virial);
        part = observe_coupled(l, d, me, atom, out.energy, virial);
    }
    sum_totals(l, part);
}

cudaError_t schedule(const md_gpu_system *system, int64_t first_step, int count) {
    schedule_kernel<<<blocks_for(count), BLOCK, 0, system->stream>>>(
        *system->integrator, *system->integrator_state, system->batch_buffer, system->step,
        first_step, count);
    return cudaGetLastError();
}

void launch_added_forces(const md_gpu_system &system, const launch &l, const coupling &d,
                         bool observed) {
    auto kernel = needs_all_values(d, observed) ? pair_kernel<true> : pair_kernel<false>;
    if (d.pairs.table)
        kernel<<<pair_force_blocks(l.count), BLOCK, 0, system.stream>>>(l, d);
    if (d.features.groups.pressures > 0)
        positions_kernel<<<blocks_for(l.count), BLOCK, 0, system.stream>>>(l, d);
    launch_interlayer_force(system, l, observed);
}

void launch_update(const md_gpu_system &system, const launch &l, const coupling &d) {
    launch_chained(update_kernel, {1, 32}, chain_of(system), l, d);
}

void launch_rescale(const md_gpu_system &system, const launch &l, const coupling &d,
                    bool integrates) {
    launch_chained(rescale_kernel, {blocks_for(l.count), BLOCK}, chain_of(system), l, d,
                   integrates);
}

namespace coupled {

cudaError_t initial_integrate(const md_gpu_system *system) {
    md_real_coefficients coefficients;
    for (int k = 0; k < MD_COEFFICIENT_COUNT; k++)
        round_coefficient(coefficients, system->integrator_state->coefficients, k);
    initial_integrate_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(
        launch_of(*system), coupling_of(*system), coefficients);
    return cudaGetLastError();
}

static variant kernel_variant(const md_gpu_system &system, const coupling &d) {
    return system.multi_element ? ANYTHING
                                : variant_of(d.features, {BATH, BATH_AND_CELL, BATH_AND_HEAT});
}

// Deferred steps write their accelerations to two buffers in turn, since halos read the last ones.
static md_real *deferred_acceleration(const md_gpu_system *system, uint32_t step, int c) {
    return step % 2 == 0
               ? static_cast<md_real *>(system->acceleration[c])
               : static_cast<md_real *>(system->scratch) + c * md_gpu_padded_count(system->count);
}

static void final_integrate(const md_gpu_system *system, const launch &l, const coupling &d,
                            bool pending = false) {
    deferral last = {pending, system->one_integration_group};
    for (int c = 0; c < 3; c++)
        last.acceleration[c] =
            pending ? deferred_acceleration(system, l.step - 1, c) : l.from.velocity[c];
    launch_added_forces(*system, l, d, d.observed);
    variant kind = kernel_variant(*system, d);
    auto kernel = system->multi_element   ? final_integrate_kernel<true, ANYTHING>
                  : kind == BATH          ? final_integrate_kernel<false, BATH>
                  : kind == BATH_AND_CELL ? final_integrate_kernel<false, BATH_AND_CELL>
                  : kind == BATH_AND_HEAT ? final_integrate_kernel<false, BATH_AND_HEAT>
                                          : final_integrate_kernel<false, ANYTHING>;
    launch_chained(
        kernel,
        {l.tiles.count + (kind == BATH && last.pending), l.tiles.threads, shared_bytes(system)},
        chain_of(*system), l, d, last);
}

cudaError_t step(const md_gpu_system *system) {
    launch l = launch_of(*system);
    coupling d = coupling_of(*system);
    final_integrate(system, l, d);
    launch_update(*system, l, d);
    launch_rescale(*system, l, d, true);
    return cudaGetLastError();
}

cudaError_t deferred_step(const md_gpu_system *system, bool pending) {
    launch l = launch_of(*system);
    for (int c = 0; c < 3; c++)
        l.acceleration[c] = deferred_acceleration(system, l.step, c);
    coupling d = coupling_of(*system);
    final_integrate(system, l, d, pending);
    if (kernel_variant(*system, d) != BATH)
        launch_update(*system, l, d);
    return cudaGetLastError();
}

cudaError_t complete_step(const md_gpu_system *system) {
    launch l = launch_of(*system);
    l.step--;
    l.to = l.from;
    for (int c = 0; c < 3; c++)
        l.acceleration[c] = deferred_acceleration(system, l.step, c);
    coupling d = coupling_of(*system);
    if (kernel_variant(*system, d) ==
        BATH) // not chained, since the last launch wrote the state that it loads
        update_kernel<<<1, 32, 0, system->stream>>>(l, d);
    launch_rescale(*system, l, d, true);
    return cudaGetLastError();
}

cudaError_t rescale_and_observe(const md_gpu_system *system) {
    launch l = launch_of(*system);
    coupling d = coupling_of(*system, true);
    launch_rescale(*system, l, d, false);
    remove_impulse_weight(*system, l);
    l.from = l.to;
    observe_kernel<<<l.tiles.count, l.tiles.threads, shared_bytes(system), system->stream>>>(l, d);
    return cudaGetLastError();
}

cudaError_t finish(const md_gpu_system *system) {
    launch l = launch_of(*system);
    coupling d = coupling_of(*system, true);
    final_integrate(system, l, d);
    launch_update(*system, l, d);
    return rescale_and_observe(system);
}

} // namespace coupled
} // namespace MD_PRECISION
