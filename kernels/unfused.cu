// The steps of the flat kernel for a bonded force that is not fused into them. Such a force reaches
// too far for a tile's halo, so it has launches of its own, which leave each atom's force in an
// md_force_sums. The rest of a step is the same as in flat.cu and flat_coupled.cu.
#include "unfused.cuh"
#include "unfused_force.cuh"

namespace MD_PRECISION {

struct unfused_atom : local_atom {
    bool exists; // a thread past the last atom reads that atom, and writes nothing
    int index;
    md_real acceleration[3];
};

static __device__ unfused_atom load_atom(const launch &l, const md_force_sums &sums) {
    int atom = min(thread_atom(), l.count - 1);
    unfused_atom me = {
        {load_motion(l, atom), l.inverse_mass[atom], l.info[atom]}, atom == thread_atom(), atom};
    for (int c = 0; c < 3; c++)
        me.acceleration[c] = md_force_sums_total(&sums, MD_ADDED_FORCE + c, atom) * me.inverse_mass;
    return me;
}

static __device__ void load_virial(const md_force_sums &sums, int atom, md_real virial[9]) {
    for (int k = 0; k < 9; k++)
        virial[k] = md_force_sums_total(&sums, MD_ADDED_VIRIAL + k, atom);
}

template <task Task>
__global__ void unfused_nve_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ md_force_sums sums) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    unfused_atom me = load_atom(l, sums);
    if (!wanted)
        return;
    md_totals part = {};
    if (me.exists) {
        check_displacement(l, me.m.x, me.info, 0);
        integrate_nve<Task>(l, me.index, me.m, me.acceleration);
        if (Task == FINISH) {
            md_real virial[9];
            load_virial(sums, me.index, virial);
            part = observe(l, me, me.index, md_force_sums_total(&sums, MD_ADDED_ENERGY, me.index),
                           virial);
        }
    }
    if (Task == FINISH)
        sum_totals(l, part);
}

template __global__ void unfused_nve_kernel<FORCE>(const __grid_constant__ launch,
                                                   const __grid_constant__ md_force_sums);
template __global__ void unfused_nve_kernel<FINISH>(const __grid_constant__ launch,
                                                    const __grid_constant__ md_force_sums);

__global__ void unfused_final_integrate_kernel(const __grid_constant__ launch l,
                                               const __grid_constant__ coupling d,
                                               const __grid_constant__ md_force_sums sums) {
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
        check_displacement(l, me.m.x, me.info, 0);
    final_integrate_and_store(l, d, locals, me, me.acceleration, me.index,
                              [&](md_real virial[9]) { load_virial(sums, me.index, virial); });
    __syncthreads(); // every warp's sums are in shared memory
    add_block_sums<false>(d, d.features, l.step, locals);
}

static __global__ void observe_kernel(const __grid_constant__ launch l,
                                      const __grid_constant__ coupling d,
                                      const __grid_constant__ md_force_sums sums) {
    if (cancelled(l, l.step + 1))
        return;
    unfused_atom me = load_atom(l, sums);
    md_totals part = {};
    if (me.exists) {
        md_real virial[9];
        load_virial(sums, me.index, virial);
        part = observe_coupled(l, d, me, me.index,
                               md_force_sums_total(&sums, MD_ADDED_ENERGY, me.index), virial);
    }
    sum_totals(l, part);
}

// Every kernel is compiled for the same GPUs, so one stands for all.
bool overlaps_launches() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, unfused_nve_kernel<STEP>) == cudaSuccess &&
           attributes.ptxVersion >= 90;
}

static md_force_sums compute_forces(const md_gpu_system *system, const launch &l, bool observed) {
    unfused_force force = unfused_force_of(*system, observed);
    launch_force(l, force, chain_of(*system));
    return force.sums();
}

template <task Task> static cudaError_t launch_nve(const md_gpu_system *system) {
    launch l = launch_of(*system);
    md_force_sums sums = compute_forces(system, l, Task == FINISH);
    launch_chained(unfused_nve_kernel<Task>, {blocks_for(l.count), BLOCK}, chain_of(*system), l,
                   sums);
    return cudaGetLastError();
}

cudaError_t unfused::nve_step(const md_gpu_system *system) {
    return launch_nve<STEP>(system);
}

cudaError_t unfused::nve_finish(const md_gpu_system *system) {
    return launch_nve<FINISH>(system);
}

static md_force_sums final_integrate_and_update(const md_gpu_system *system, bool observed) {
    launch l = launch_of(*system);
    coupling d = coupling_of(*system, observed);
    md_force_sums sums = compute_forces(system, l, observed);
    launch_added_forces(*system, l, d, observed);
    launch_chained(unfused_final_integrate_kernel, {blocks_for(l.count), BLOCK}, chain_of(*system),
                   l, d, sums);
    launch_update(*system, l, d);
    return sums;
}

cudaError_t unfused::coupled_step(const md_gpu_system *system) {
    final_integrate_and_update(system, false);
    launch_rescale(*system, launch_of(*system), coupling_of(*system), true);
    return cudaGetLastError();
}

cudaError_t unfused_rescale_and_observe(const md_gpu_system *system, const md_force_sums &sums) {
    launch l = launch_of(*system);
    coupling d = coupling_of(*system, true);
    launch_rescale(*system, l, d, false);
    remove_impulse_weight(*system, l);
    l.from = l.to;
    observe_kernel<<<blocks_for(l.count), BLOCK, 0, system->stream>>>(l, d, sums);
    return cudaGetLastError();
}

cudaError_t unfused::coupled_finish(const md_gpu_system *system) {
    return unfused_rescale_and_observe(system, final_integrate_and_update(system, true));
}

} // namespace MD_PRECISION
