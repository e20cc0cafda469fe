// The first half of a list build: sort the atoms into tiles, re-anchor them, and bin them.
#include "base/units.h"
#include "fixed.cuh"

namespace MD_PRECISION {

static __device__ void position_of(const md_gpu_system &system, int i, double r[3]) {
    for (int c = 0; c < 3; c++)
        r[c] = angstrom_of(wide_position(system, i, c));
}

static __global__ void sample_kernel(const __grid_constant__ md_gpu_system system,
                                     double *samples) {
    position_of(system, md_shape_sample_atom(threadIdx.x, system.count), &samples[3 * threadIdx.x]);
}

static __global__ void keys_kernel(const __grid_constant__ md_gpu_system system,
                                   const __grid_constant__ md_bins bins, md_gpu_sort_pass pass,
                                   const int *order, uint32_t *keys, int *values) {
    int rank = thread_atom();
    if (rank >= system.count)
        return;
    int i = order ? order[rank] : rank;
    double r[3];
    position_of(system, i, r);
    double coordinate = md_bins_coordinate(&bins, pass.axis, r);
    if (system.cell.periodic[pass.axis])
        coordinate -= floor(coordinate);
    double places = double(1U << pass.place_bits);
    double place = fmin(fmax((coordinate - pass.low) / pass.span * places, 0.0), places - 1);
    uint32_t group = uint32_t(int64_t(rank / system.tiles.own) * pass.groups / system.tiles.count);
    keys[rank] = group << pass.place_bits | uint32_t(place);
    values[rank] = i;
}

// Writes `next`, and the new anchors and records, with every atom brought into the cell.
static __global__ void reorder_kernel(const __grid_constant__ md_gpu_system system,
                                      const __grid_constant__ md_bins bins, const int *order,
                                      md_gpu_anchor *anchors, md_gpu_record *records) {
    int rank = thread_atom();
    if (rank >= system.count)
        return;
    int i = order[rank], cells[3];
    double r[3];
    position_of(system, i, r);
    md_bins_wrap(&bins, r, cells);

    md_gpu_anchor anchor = system.anchor[i];
    anchor.leash = 0;
    md_gpu_record record = system.record[i];
    for (int c = 0; c < 3; c++) {
        wide x = wide_position(system, i, c) - wide_shift(system.cell, cells, c);
        static_cast<word *>(system.next.position[c])[rank] = word(x);
        static_cast<md_real *>(system.next.velocity[c])[rank] =
            static_cast<const md_real *>(system.state.velocity[c])[i];
        set_anchor(x, c, anchor, record);
        record.wraps[c] += cells[c];
    }
    anchors[rank] = anchor;
    records[rank] = record;
    static_cast<md_real *>(system.mobility)[rank] =
        md_real(MD_ACCELERATION_UNIT / system.mass[record.id]);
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

static __global__ void leash_kernel(md_gpu_anchor *anchor,
                                    const __grid_constant__ md_gpu_leashes leashes) {
    anchor[leashes.atom[threadIdx.x]].leash = leashes.leash[threadIdx.x];
}

cudaError_t sample(const md_gpu_system *system, double *samples) {
    sample_kernel<<<1, MD_SHAPE_SAMPLES, 0, system->stream>>>(*system, samples);
    return cudaGetLastError();
}

cudaError_t make_keys(const md_gpu_system *system, const md_bins *bins, md_gpu_sort_pass pass,
                      const int *order, uint32_t *keys, int *values) {
    keys_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, *bins, pass,
                                                                         order, keys, values);
    return cudaGetLastError();
}

cudaError_t reorder(const md_gpu_system *system, const md_bins *bins, const int *order,
                    md_gpu_anchor *anchor, md_gpu_record *record) {
    reorder_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, *bins, order,
                                                                            anchor, record);
    return cudaGetLastError();
}

cudaError_t fill_bins(const md_gpu_system *system, const md_bins *bins) {
    cudaMemsetAsync(bins->head, -1, bins->buckets * sizeof *bins->head, system->stream);
    bins_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, *bins);
    return cudaGetLastError();
}

cudaError_t set_leashes(const md_gpu_system *system, const md_gpu_leashes *leashes) {
    leash_kernel<<<1, leashes->count, 0, system->stream>>>(system->anchor, *leashes);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
