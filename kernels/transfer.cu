// Transfers between the host's doubles in input order, and the device's fixed-point coordinates and
// reals in tile order.
#include "base/units.h"
#include "interlayer.cuh"
#include "tile.cuh"

namespace MD_PRECISION {

static __global__ void load_positions_kernel(const md_gpu_system system, const double *position,
                                             const uint8_t *kinds) {
    int i = thread_atom();
    if (i >= system.count)
        return;
    md_gpu_atom_info info = {{}, uint8_t(kinds[i] & 15), uint8_t(kinds[i] >> 4), 0};
    md_gpu_identity identity = {i, {}, {}};
    for (int c = 0; c < 3; c++) {
        unwrapped x = unwrapped_of(position[size_t(c) * system.count + i]);
        static_cast<fixed *>(system.state.position[c])[i] = fixed(x);
        set_build_position(x, c, info, identity);
    }
    system.info[i] = info;
    system.identity[i] = identity;
}

static __device__ md_real *reals_of(const md_gpu_system &system, md_state_array array, int c) {
    return static_cast<md_real *>(array == MD_STATE_VELOCITY ? system.state.velocity[c]
                                                             : system.acceleration[c]);
}

static __global__ void load_array_kernel(const __grid_constant__ md_gpu_system system,
                                         md_state_array array, const double *in) {
    int i = thread_atom();
    for (int c = 0; c < 3 && i < system.count; c++) {
        double value = in[size_t(c) * system.count + system.identity[i].id];
        if (array == MD_STATE_LOW_BITS)
            static_cast<fixed *>(system.state.position[c])[i] += fixed(unwrapped_of(value));
        else
            reals_of(system, array, c)[i] = md_real(value);
    }
}

// Coordinate c in the reference cell, with the wrapping into the cell undone.
static __device__ unwrapped continuous_position(const md_gpu_system &system, int i, int c) {
    return unwrapped_position(system, i, c) +
           unwrapped_shift(system.cell, system.identity[i].image_flags, c);
}

static __device__ double array_value(const md_gpu_system &system, md_state_array array, int i,
                                     int c) {
    if (array == MD_STATE_VELOCITY || array == MD_STATE_ACCELERATION)
        return reals_of(system, array, c)[i];
    unwrapped x = continuous_position(system, i, c);
    return angstrom_of(array == MD_STATE_POSITION ? x : x - unwrapped_of(angstrom_of(x)));
}

static __global__ void export_array_kernel(const __grid_constant__ md_gpu_system system,
                                           md_state_array array, double *out) {
    int i = thread_atom();
    for (int c = 0; c < 3 && i < system.count; c++)
        out[size_t(c) * system.count + system.identity[i].id] = array_value(system, array, i, c);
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
    const md_gpu_identity &identity = system.identity[i];
    switch (field) {
    case MD_FIELD_POSITION:
        return true_coordinate(system, deformation, i, k);
    case MD_FIELD_VELOCITY:
        return static_cast<const md_real *>(system.state.velocity[k])[i];
    case MD_FIELD_FORCE:
        return double(static_cast<const md_real *>(system.acceleration[k])[i]) /
               static_cast<const md_real *>(system.inverse_mass)[i];
    case MD_FIELD_ENERGY:
        return static_cast<const md_real *>(system.energy)[identity.id];
    default:
        return static_cast<const md_real *>(system.virial)[9 * size_t(identity.id) + k];
    }
}

// The accelerations hold the interlayer force with the weight of its impulse.
struct missing_force {
    double weight;
    md_force_sums sums;
};

static __global__ void export_field_kernel(const __grid_constant__ md_gpu_system system,
                                           const __grid_constant__ md_matrix deformation,
                                           const __grid_constant__ missing_force missing,
                                           md_field field, int width, size_t first, size_t count,
                                           double *out) {
    int i = thread_atom();
    for (int k = 0; k < width && i < system.count; k++) {
        size_t index = size_t(system.identity[i].id) * width + k;
        if (index < first || index >= first + count)
            continue;
        out[index - first] = field_value(system, deformation, field, i, k);
        if (missing.weight != 0)
            out[index - first] +=
                missing.weight * md_force_sums_total(&missing.sums, MD_ADDED_FORCE + k, i);
    }
}

static __device__ int id_in_slot(const launch &l, const tile &t, int slot) {
    int atom =
        slot < t.locals ? first_atom(l.tiles) + slot : halo_of_tile(l.tiles)[slot - t.locals].atom;
    return l.identity[atom].id;
}

static __device__ void emit_pair(const launch &l, const tile &t, int from, int to, md_pair *pairs,
                                 unsigned *count) {
    unsigned index = atomicAdd(count, 1U);
    if (!pairs)
        return;
    pairs[index].from = id_in_slot(l, t, from);
    pairs[index].to = id_in_slot(l, t, to);
    for (int c = 0; c < 3; c++)
        pairs[index].d[c] =
            double(signed_fixed(shared().position[to][c] - shared().position[from][c])) /
            FIXED_PER_ANGSTROM;
}

// Reads the tiles as the stencil does. With `pairs` null, only counts.
static __global__ void export_pairs_kernel(const __grid_constant__ launch l, md_pair *pairs,
                                           unsigned *count) {
    tile t = read_tile_header(l);
    int me = threadIdx.x;
    place_halo<false>(l, t, load_halo_atom(l, load_halo_entry(l), up_to_date{}), {});
    if (me < t.locals) {
        fixed x[3];
        for (int c = 0; c < 3; c++)
            x[c] = l.from.position[c][first_atom(l.tiles) + me];
        place_atom(me, x);
    }
    __syncthreads(); // every position is placed

    central_atom central = central_atoms_of_tile(l.tiles)[me];
    for (int k = 0; me < t.locals && k < central.count(); k++)
        emit_pair(l, t, me, inner_list_of_tile(l.tiles)[central.first() + k].slot(), pairs, count);
    for (int k = me; k < t.outer_pairs; k += blockDim.x) {
        uint32_t pair = outer_pairs_of_tile(l.tiles)[k];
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

cudaError_t load_array(const md_gpu_system *system, md_state_array array, const double *in) {
    load_array_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, array, in);
    return cudaGetLastError();
}

cudaError_t export_array(const md_gpu_system *system, md_state_array array, double *out) {
    export_array_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(*system, array,
                                                                                 out);
    return cudaGetLastError();
}

cudaError_t export_field(const md_gpu_system *system, md_field field, size_t first, size_t count,
                         double *out) {
    interlayer_launch interlayer = interlayer_launch_of(*system, true);
    missing_force missing = {
        interlayer.wanted && field == MD_FIELD_FORCE ? 1.0 - interlayer.adding.weight : 0,
        interlayer.sums};
    export_field_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(
        *system, system->integrator_state->barostat.deformation, missing, field,
        md_field_widths[field], first, count, out);
    return cudaGetLastError();
}

cudaError_t export_pairs(const md_gpu_system *system, md_pair *pairs, unsigned *count) {
    const md_gpu_tiles &tiles = system->tiles;
    export_pairs_kernel<<<tiles.count, tiles.threads, shared_bytes(system), system->stream>>>(
        launch_of(*system), pairs, count);
    return cudaGetLastError();
}

static __global__ void transpose_kernel(const float *in, int rows, int columns, float *out) {
    int k = thread_atom();
    if (k < rows * columns)
        out[k] = in[k % rows * columns + k / rows];
}

// There are at most 1e9 numbers.
cudaError_t transpose_samples(const md_gpu_system *system, float *out) {
    const md_samples &samples = system->integrator->samples;
    int columns = samples.count * MD_SAMPLE_WIDTH;
    transpose_kernel<<<blocks_for(samples.rows * columns), BLOCK, 0, system->stream>>>(
        samples.value, samples.rows, columns, out);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
