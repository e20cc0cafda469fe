// The steps of the flat kernel after a bonded force that has launches of its own. The rest of a
// step is the same as in flat.cu and flat_coupled.cu.
//
// The force leaves its results in some `Sums`, for which force_of, virial_of and energy_of must be
// declared.
#pragma once

#include "chained_launch.cuh"
#include "unfused.cuh"

namespace MD_PRECISION {

__device__ inline void force_of(const launch &, const md_force_sums &sums, int atom,
                                md_real force[3]) {
    for (int c = 0; c < 3; c++)
        force[c] = md_force_sums_total(&sums, MD_ADDED_FORCE + c, atom);
}

__device__ inline void virial_of(const launch &, const md_force_sums &sums, int atom,
                                 md_real virial[9]) {
    for (int k = 0; k < 9; k++)
        virial[k] = md_force_sums_total(&sums, MD_ADDED_VIRIAL + k, atom);
}

__device__ inline md_real energy_of(const md_force_sums &sums, int atom) {
    return md_force_sums_total(&sums, MD_ADDED_ENERGY, atom);
}

struct unfused_atom : local_atom {
    bool exists; // a thread past the last atom reads that atom, and writes nothing
    int index;
    md_real acceleration[3];
};

template <typename Sums> __device__ unfused_atom load_atom(const launch &l, const Sums &sums) {
    int atom = min(thread_atom(), l.count - 1);
    unfused_atom me = {{load_motion(l, atom), l.inverse_mass[atom], load_info(l, atom)},
                       atom == thread_atom(),
                       atom};
    force_of(l, sums, atom, me.acceleration);
    for (md_real &component : me.acceleration)
        component *= me.inverse_mass;
    return me;
}

template <task Task, typename Sums>
__global__ void __launch_bounds__(BLOCK, Task == STEP ? 4 : 2)
    unfused_nve_kernel(const __grid_constant__ launch l, const __grid_constant__ Sums sums) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    unfused_atom me = load_atom(l, sums);
    if (!wanted)
        return;
    md_totals part = {};
    if (me.exists) {
        check_displacement(l, me.m.x, unpacked(me.info), 0);
        integrate_nve<Task>(l, me.index, me.m, me.acceleration);
        if (Task == FINISH) {
            md_real virial[9];
            virial_of(l, sums, me.index, virial);
            part = observe(l, me, me.index, energy_of(sums, me.index), virial);
        }
    }
    if (Task == FINISH)
        sum_totals(l, part);
}

template <typename Sums>
__global__ void unfused_final_integrate_kernel(const __grid_constant__ launch l,
                                               const __grid_constant__ coupling d,
                                               const __grid_constant__ Sums sums) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    unfused_atom me = load_atom(l, sums);
    load_coefficients_and_schedule(l, d);
    if (!wanted)
        return;
    __syncthreads(); // the coefficients and the schedule are in shared memory

    int locals = min(BLOCK, l.count - int(blockIdx.x) * BLOCK);
    if (me.exists)
        check_displacement(l, me.m.x, unpacked(me.info), 0);
    final_integrate_and_store(l, d, d.features, locals, me, me.acceleration, me.index,
                              [&](md_real virial[9]) { virial_of(l, sums, me.index, virial); });
    __syncthreads(); // every warp's sums are in shared memory
    add_block_sums<false>(d, d.features, l.step, locals);
}

template <typename Sums>
__global__ void unfused_observe_kernel(const __grid_constant__ launch l,
                                       const __grid_constant__ coupling d,
                                       const __grid_constant__ Sums sums) {
    if (cancelled(l, l.step + 1))
        return;
    unfused_atom me = load_atom(l, sums);
    md_totals part = {};
    if (me.exists) {
        md_real virial[9];
        virial_of(l, sums, me.index, virial);
        part = observe_coupled(l, d, me, me.index, energy_of(sums, me.index), virial);
    }
    sum_totals(l, part);
}

template <typename Sums>
cudaError_t unfused_rescale_and_observe(const md_gpu_system *system, const Sums &sums) {
    launch l = launch_of(*system);
    coupling d = coupling_of(*system, true);
    launch_rescale(*system, l, d, false);
    remove_impulse_weight(*system, l);
    l.from = l.to;
    unfused_observe_kernel<<<blocks_for(l.count), BLOCK, 0, system->stream>>>(l, d, sums);
    return cudaGetLastError();
}

// The members of md_gpu_stepper. `compute_forces` launches the force, and returns its `Sums`.
template <auto compute_forces> struct unfused_steps {
    template <task Task> static cudaError_t nve(const md_gpu_system *system) {
        launch l = launch_of(*system);
        auto sums = compute_forces(system, l, Task == FINISH);
        launch_chained(unfused_nve_kernel<Task, decltype(sums)>, {blocks_for(l.count), BLOCK},
                       chain_of(*system), l, sums);
        return cudaGetLastError();
    }

    static cudaError_t coupled(const md_gpu_system *system, bool observed) {
        launch l = launch_of(*system);
        coupling d = coupling_of(*system, observed);
        auto sums = compute_forces(system, l, observed);
        launch_added_forces(*system, l, d, observed);
        launch_chained(unfused_final_integrate_kernel<decltype(sums)>, {blocks_for(l.count), BLOCK},
                       chain_of(*system), l, d, sums);
        launch_update(*system, l, d);
        if (observed)
            return unfused_rescale_and_observe(system, sums);
        launch_rescale(*system, l, d, true);
        return cudaGetLastError();
    }
};

} // namespace MD_PRECISION
