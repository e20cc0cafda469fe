#include "halo_exchange.cuh"
#include "tile.cuh"

namespace MD_PRECISION {

static void fill_table(void *table, const md_tersoff *potential) {
    md_tersoff_table_fill(static_cast<md_tersoff_table *>(table), potential);
}

static const md_gpu_kernels KERNELS = {
    MAX_SLOTS,
    sizeof(md_real),
    sizeof(halo_message),
    sizeof(md_tersoff_table),
    fill_table,
    shared_bytes,
    load_positions,
    load_array,
    export_array,
    export_field,
    export_pairs,
    sample,
    make_keys,
    reorder,
    fill_bins,
    build_tiles,
    set_displacement_limits,
    {nve::initial_integrate, nve::step, nve::finish, nve::many_steps, nve::many_steps_blocks,
     nve::parent},
    {coupled::initial_integrate, coupled::step, coupled::finish, coupled::many_steps,
     coupled::many_steps_blocks, coupled::parent},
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
