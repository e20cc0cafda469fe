// The first half of a list build: sorts the atoms into tiles, records their build positions, and
// puts them in bins.
#include "base/units.h"
#include "fixed.cuh"

namespace MD_PRECISION {

static __device__ void position_of(const md_gpu_system &system, int i, double r[3]) {
    for (int c = 0; c < 3; c++)
        r[c] = angstrom_of(unwrapped_position(system, i, c));
}

static __global__ void sample_kernel(const __grid_constant__ md_gpu_system system,
                                     double *samples) {
    position_of(system, md_extent_sample_atom(threadIdx.x, system.count),
                &samples[3 * threadIdx.x]);
}

static __global__ void keys_kernel(const __grid_constant__ md_gpu_system system,
                                   const __grid_constant__ md_bins bins, md_gpu_sort_pass pass,
                                   const int *order, uint32_t *keys, int *values) {
    int rank = thread_atom();
    if (rank >= system.count)
        return;
    int i = values[rank] = order ? order[rank] : rank;
    if (pass.axis == MD_GPU_BY_LAYER) {
        keys[rank] = uint32_t(layer_of(system, i));
        return;
    }
    double r[3];
    position_of(system, i, r);
    double coordinate = md_bins_coordinate(&bins, pass.axis, r);
    if (system.cell.periodic[pass.axis])
        coordinate -= floor(coordinate);
    double levels = double(1U << pass.coordinate_bits);
    double level = fmin(fmax((coordinate - pass.low) / pass.width * levels, 0.0), levels - 1);
    uint32_t group =
        uint32_t(int64_t(rank / system.tiles.locals) * pass.groups / system.tiles.count);
    if (pass.edge > 0) {
        int place = rank % system.tiles.locals;
        group = rank / system.tiles.locals * 3 + (place >= pass.edge) +
                (place >= system.tiles.locals - pass.edge);
    }
    keys[rank] = group << pass.coordinate_bits | uint32_t(level);
}

// Writes the atoms to `next` in sorted order, wrapped into the cell, with new build positions and
// image flags.
static __global__ void reorder_kernel(const __grid_constant__ md_gpu_system system,
                                      const __grid_constant__ md_bins bins, const int *order,
                                      md_gpu_atom_info *infos, md_gpu_identity *identities) {
    int rank = thread_atom();
    if (rank >= system.count)
        return;
    int i = order ? order[rank] : rank, cells[3];
    double r[3];
    position_of(system, i, r);
    md_bins_wrap(&bins, r, cells);

    md_gpu_atom_info info = system.info[i];
    info.displacement_limit = 0;
    md_gpu_identity identity = system.identity[i];
    for (int c = 0; c < 3; c++) {
        unwrapped x = unwrapped_position(system, i, c) - unwrapped_shift(system.cell, cells, c);
        static_cast<fixed *>(system.next.position[c])[rank] = fixed(x);
        static_cast<md_real *>(system.next.velocity[c])[rank] =
            static_cast<const md_real *>(system.state.velocity[c])[i];
        set_build_position(x, c, info, identity);
        identity.image_flags[c] += cells[c];
    }
    infos[rank] = info;
    identities[rank] = identity;
    static_cast<md_real *>(system.inverse_mass)[rank] =
        md_real(MD_ACCELERATION_UNIT / system.mass[identity.id]);
}

static __global__ void bins_kernel(const __grid_constant__ md_gpu_system system,
                                   const __grid_constant__ md_bins bins) {
    int i = thread_atom();
    if (i >= system.count)
        return;
    double r[3];
    position_of(system, i, r);
    for (int c = 0; c < 3; c++)
        bins.position[c][i] = r[c];
    int64_t bin[3];
    md_bins_locate(&bins, i, bin);
    bins.next[i] = atomicExch(&bins.head[md_bins_bucket(&bins, bin)], i);
}

static __global__ void limits_kernel(md_gpu_atom_info *info,
                                     const __grid_constant__ md_gpu_displacement_limits limits) {
    info[limits.atom[threadIdx.x]].displacement_limit = limits.displacement_limit[threadIdx.x];
}

cudaError_t sample(const md_gpu_system *system, double *samples) {
    sample_kernel<<<1, MD_EXTENT_SAMPLES, 0, system->stream>>>(*system, samples);
    return cudaGetLastError();
}

cudaError_t make_keys(const md_gpu_system *system, const md_bins *bins, md_gpu_sort_pass pass,
                      const int *order, uint32_t *keys, int *values) {
    keys_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, *bins, pass,
                                                                         order, keys, values);
    return cudaGetLastError();
}

cudaError_t reorder(const md_gpu_system *system, const md_bins *bins, const int *order,
                    md_gpu_atom_info *info, md_gpu_identity *identity) {
    reorder_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, *bins, order,
                                                                            info, identity);
    return cudaGetLastError();
}

cudaError_t fill_bins(const md_gpu_system *system, const md_bins *bins) {
    cudaMemsetAsync(bins->head, -1, bins->buckets * sizeof *bins->head, system->stream);
    bins_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, *bins);
    return cudaGetLastError();
}

cudaError_t set_displacement_limits(const md_gpu_system *system,
                                    const md_gpu_displacement_limits *limits) {
    limits_kernel<<<1, limits->count, 0, system->stream>>>(system->info, *limits);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
