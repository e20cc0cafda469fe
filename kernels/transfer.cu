// Between the host's plain doubles in input order, and the device's words and reals in tile order.
#include "base/units.h"
#include "tile.cuh"

namespace MD_PRECISION {

static __global__ void load_positions_kernel(const md_gpu_system system, const double *position,
                                             const uint8_t *kinds) {
    int i = thread_atom();
    if (i >= system.count)
        return;
    md_gpu_anchor anchor = {{}, uint8_t(kinds[i] & 15), uint8_t(kinds[i] >> 4), 0};
    md_gpu_record record = {i, {}, {}};
    for (int c = 0; c < 3; c++) {
        wide x = wide_of(position[size_t(c) * system.count + i]);
        static_cast<word *>(system.state.position[c])[i] = word(x);
        set_anchor(x, c, anchor, record);
    }
    system.anchor[i] = anchor;
    system.record[i] = record;
}

static __device__ md_real *reals_of(const md_gpu_system &system, md_part part, int c) {
    return static_cast<md_real *>(part == MD_PART_VELOCITY ? system.state.velocity[c]
                                                           : system.acceleration[c]);
}

static __global__ void load_part_kernel(const __grid_constant__ md_gpu_system system, md_part part,
                                        const double *in) {
    int i = thread_atom();
    for (int c = 0; c < 3 && i < system.count; c++) {
        double value = in[size_t(c) * system.count + system.record[i].id];
        if (part == MD_PART_RESIDUE)
            static_cast<word *>(system.state.position[c])[i] += word(wide_of(value));
        else
            reals_of(system, part, c)[i] = md_real(value);
    }
}

// In the first cell, and never wrapped.
static __device__ wide continuous_position(const md_gpu_system &system, int i, int c) {
    return wide_position(system, i, c) + wide_shift(system.cell, system.record[i].wraps, c);
}

static __device__ double part_value(const md_gpu_system &system, md_part part, int i, int c) {
    if (part == MD_PART_VELOCITY || part == MD_PART_ACCELERATION)
        return reals_of(system, part, c)[i];
    wide x = continuous_position(system, i, c);
    return angstrom_of(part == MD_PART_POSITION ? x : x - wide_of(angstrom_of(x)));
}

static __global__ void export_part_kernel(const __grid_constant__ md_gpu_system system,
                                          md_part part, double *out) {
    int i = thread_atom();
    for (int c = 0; c < 3 && i < system.count; c++)
        out[size_t(c) * system.count + system.record[i].id] = part_value(system, part, i, c);
}

static __device__ double true_coordinate(const md_gpu_system &system, const md_matrix &deformation,
                                         int i, int k) {
    double s[3];
    for (int c = 0; c < 3; c++)
        s[c] = angstrom_of(continuous_position(system, i, c));
    return md_dot(deformation.at[k], s);
}

static __device__ double field_value(const md_gpu_system &system, const md_matrix &deformation,
                                     md_field field, int i, int k) {
    const md_gpu_record &record = system.record[i];
    switch (field) {
    case MD_FIELD_POSITION:
        return true_coordinate(system, deformation, i, k);
    case MD_FIELD_VELOCITY:
        return static_cast<const md_real *>(system.state.velocity[k])[i];
    case MD_FIELD_FORCE:
        return double(static_cast<const md_real *>(system.acceleration[k])[i]) /
               static_cast<const md_real *>(system.mobility)[i];
    case MD_FIELD_ENERGY:
        return static_cast<const md_real *>(system.energy)[record.id];
    default:
        return static_cast<const md_real *>(system.virial)[9 * size_t(record.id) + k];
    }
}

static __global__ void export_field_kernel(const __grid_constant__ md_gpu_system system,
                                           const __grid_constant__ md_matrix deformation,
                                           md_field field, int width, size_t first, size_t count,
                                           double *out) {
    int i = thread_atom();
    for (int k = 0; k < width && i < system.count; k++) {
        size_t place = size_t(system.record[i].id) * width + k;
        if (place >= first && place < first + count)
            out[place - first] = field_value(system, deformation, field, i, k);
    }
}

static __device__ int id_in_slot(const launch &l, const tile &t, int slot) {
    int atom = slot < t.own ? first_atom(l.tiles) + slot : halo_of_tile(l.tiles)[slot - t.own].atom;
    return l.record[atom].id;
}

static __device__ void emit_pair(const launch &l, const tile &t, int from, int to, md_pair *pairs,
                                 unsigned *count) {
    unsigned place = atomicAdd(count, 1U);
    if (!pairs)
        return;
    pairs[place].from = id_in_slot(l, t, from);
    pairs[place].to = id_in_slot(l, t, to);
    for (int c = 0; c < 3; c++)
        pairs[place].d[c] =
            double(signed_word(shared().position[to][c] - shared().position[from][c])) /
            WORDS_PER_ANGSTROM;
}

// Reads the tiles as the stencil does. With `pairs` null, only counts.
static __global__ void export_pairs_kernel(const __grid_constant__ launch l, md_pair *pairs,
                                           unsigned *count) {
    tile t = open_tile(l);
    int me = threadIdx.x;
    load_halo<false>(l, t, load_halo_entry(l, reverse_rank()));
    if (me < t.own) {
        word x[3];
        for (int c = 0; c < 3; c++)
            x[c] = l.from.position[c][first_atom(l.tiles) + me];
        place_atom(me, x);
    }
    __syncthreads(); // every position is placed

    site s = sites_of_tile(l.tiles)[me];
    for (int k = 0; me < t.own && k < s.count(); k++)
        emit_pair(l, t, me, links_of_tile(l.tiles)[s.first() + k].slot(), pairs, count);
    for (int k = me; k < t.watches; k += blockDim.x) {
        uint32_t pair = watches_of_tile(l.tiles)[k];
        emit_pair(l, t, pair >> 16, pair & 0xffff, pairs, count);
        emit_pair(l, t, pair & 0xffff, pair >> 16, pairs, count);
    }
}

cudaError_t load_positions(const md_gpu_system *system, const double *position,
                           const uint8_t *kinds) {
    load_positions_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system,
                                                                                   position, kinds);
    return cudaGetLastError();
}

cudaError_t load_part(const md_gpu_system *system, md_part part, const double *in) {
    load_part_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, part, in);
    return cudaGetLastError();
}

cudaError_t export_part(const md_gpu_system *system, md_part part, double *out) {
    export_part_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, part, out);
    return cudaGetLastError();
}

cudaError_t export_field(const md_gpu_system *system, md_field field, size_t first, size_t count,
                         double *out) {
    export_field_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(
        *system, system->steering->piston.deformation, field, md_field_widths[field], first, count,
        out);
    return cudaGetLastError();
}

cudaError_t export_pairs(const md_gpu_system *system, md_pair *pairs, unsigned *count) {
    const md_gpu_tiles &tiles = system->tiles;
    export_pairs_kernel<<<tiles.count, tiles.threads, shared_bytes(system), system->stream>>>(
        launch_of(*system), pairs, count);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
