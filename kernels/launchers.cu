#include "halo_exchange.cuh"
#include "tile.cuh"

namespace MD_PRECISION {

static void fill_table(void *table, const md_tersoff *potential) {
    md_tersoff_table_fill(static_cast<md_tersoff_table *>(table), potential);
}

static const md_gpu_kernels KERNELS = {
    MAX_SLOTS,
    sizeof(md_real),
    sizeof(letter),
    sizeof(md_tersoff_table),
    fill_table,
    shared_bytes,
    load_positions,
    load_part,
    export_part,
    export_field,
    export_pairs,
    sample,
    make_keys,
    reorder,
    fill_bins,
    build_tiles,
    set_leashes,
    {plain::open, plain::step, plain::finish, plain::many_steps, plain::many_steps_blocks,
     plain::parent},
    {driven::open, driven::step, driven::finish, driven::many_steps, driven::many_steps_blocks,
     driven::parent},
    cue,
};

} // namespace MD_PRECISION

#if MD_DOUBLE
const md_gpu_kernels *md_gpu_kernels_double(void) {
#else
const md_gpu_kernels *md_gpu_kernels_mixed(void) {
#endif
    return &MD_PRECISION::KERNELS;
}
