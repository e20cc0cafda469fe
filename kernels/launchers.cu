// The table of launchers through which the C side of the cuda backend calls the kernels.
#include "forces/interlayer_table.h"
#include "forces/pair_table.h"
#include "halo_exchange.cuh"
#include "probe.h"
#include "tile.cuh"

namespace MD_PRECISION {

static void fill_table(void *table, const md_bonded *bonded) {
    md_tersoff_table_fill(static_cast<md_tersoff_table *>(table),
                          static_cast<const md_tersoff *>(bonded->parameters));
}

static void fill_pair_table(void *table, const md_pair_terms *terms) {
    md_pair_table_fill(static_cast<md_pair_table *>(table), terms);
}

static const md_gpu_kernels KERNELS = {
    MAX_SLOTS,
    sizeof(md_real),
    sizeof(halo_message<2>),
    sizeof(md_tersoff_table),
    sizeof(md_pair_table),
    fill_table,
    fill_pair_table,
    shared_bytes,
    overlaps_launches,
    load_positions,
    load_array,
    export_array,
    export_field,
    export_pairs,
    transpose_samples,
    sample,
    make_keys,
    reorder,
    fill_bins,
    build_tiles,
    set_displacement_limits,
    build_pair_list,
    build_list,
    {nve::initial_integrate, nve::step, nve::finish, nve::many_steps, nve::many_steps_blocks,
     nve::parent},
    {coupled::initial_integrate, coupled::step, coupled::finish, coupled::many_steps,
     coupled::many_steps_blocks, coupled::parent, coupled::deferred_step, coupled::complete_step},
    {untiled::workspace_bytes,
     {nve::initial_integrate, untiled::nve_step, untiled::nve_finish},
     {coupled::initial_integrate, untiled::coupled_step, untiled::coupled_finish}},
    {{rebo::table_bytes, rebo::fill_table, rebo::workspace_bytes},
     {nep::table_bytes, nep::fill_table, nep::workspace_bytes},
     {nve::initial_integrate, unfused::nve_step, unfused::nve_finish, nullptr, nullptr,
      unfused::nve_parent},
     {coupled::initial_integrate, unfused::coupled_step, unfused::coupled_finish, nullptr, nullptr,
      unfused::coupled_parent}},
    {sizeof(md_interlayer_table), interlayer::fill_table, interlayer::workspace_bytes,
     interlayer::evaluate},
    schedule,
};

} // namespace MD_PRECISION

#if MD_DOUBLE
const md_gpu_kernels *md_gpu_kernels_double(void) {
#else
const md_gpu_kernels *md_gpu_kernels_mixed(void) {
#endif
    return &MD_PRECISION::KERNELS;
}

// Every kernel is compiled for the same GPUs, so one stands for all.
#if !MD_DOUBLE
static __global__ void probe_kernel() {
}

cudaError_t md_gpu_probe(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, probe_kernel);
}

const int *md_gpu_architectures(void) {
    static const int ARCHITECTURES[] = {__CUDA_ARCH_LIST__, 0};
    return ARCHITECTURES;
}
#endif
