// The pair forces of one step. They have a launch of their own before the stencil's, which then
// adds them to the bond forces.
//
// A few lanes share an atom's row of the full list, so no atom writes to another. They add the
// neighbours' contributions as 64-bit integers, so the order of the list changes no bit.
#pragma once

#include "base/cuda_limits.h"
#include "forces/pair_table.h"
#include "stencil.cuh"

namespace MD_PRECISION {

constexpr int PAIR_LANES = 8;

__host__ __device__ inline int pair_force_blocks(int atoms) {
    return (atoms - 1) / (BLOCK / PAIR_LANES) + 1;
}

__device__ inline md_real &added_value(const launch &l, const coupling &d, int k, int atom) {
    return static_cast<md_real *>(d.pairs.added)[size_t(k) * l.count + atom];
}

// The pair list is complete until some atom has moved by half of the list's skin.
__device__ inline void check_pair_skin(const launch &l, int atom, const fixed x[3]) {
    constexpr float LIMIT = (MD_PAIR_SKIN / 2 - BUILD_POSITION_ERROR) * FIXED32_PER_ANGSTROM;
    float moved2 = 0;
    for (int c = 0; c < 3; c++) {
        float moved = displacement(l, x, l.info[atom], 0, c);
        moved2 = fmaf(moved, moved, moved2);
    }
    if (moved2 > LIMIT * LIMIT)
        raise_stop_flag(l, l.step, MD_GPU_PAIR_SKIN_EXCEEDED);
}

// Computes the first `Values` of MD_ADDED_*.
template <int Values>
__device__ inline void sum_pair_forces(const launch &l, const coupling &d, int atom) {
    const auto *table = static_cast<const md_pair_table *>(d.pairs.table);
    const md_real *strain = &coefficients_of(d.batch_buffer->step_record[l.step]).strain[0][0];
    const md_gpu_pair_row row = d.pairs.row[atom];
    const int species = l.info[atom].species;
    const fixed x[3] = {l.from.position[0][atom], l.from.position[1][atom],
                        l.from.position[2][atom]};

    long long sum[Values] = {};
    md_real magnitude = 0;
    auto entry_at = [&](int k) {
        return k < row.count ? d.pairs.entry[row.first + k] : md_gpu_pair_entry{};
    };
    md_gpu_pair_entry next = entry_at(lane() % PAIR_LANES);
    for (int k = lane() % PAIR_LANES; k < row.count; k += PAIR_LANES) {
        md_gpu_pair_entry entry = next;
        next = entry_at(k + PAIR_LANES); // it arrives while this one is computed
        fixed shift[3];
        md_real vector[3], value[MD_ADDED_VALUES];
        halo_shift(l, entry.code, shift);
        for (int c = 0; c < 3; c++)
            vector[c] = separation(x[c], l.from.position[c][entry.atom] + shift[c]);
        if (d.features.moving_cell)
            md_deform(strain, vector);
        if (!md_pair_evaluate(table, species, bits_at(entry.code, SPECIES_SHIFT, 4),
                              entry.code >> SAME_LAYER_SHIFT, vector, value))
            continue;
#pragma unroll
        for (int v = 0; v < Values; v++) {
            magnitude += fabs(value[v]);
            sum[v] += MD_LIBM(llrint)(value[v] * md_real(SUM_UNITS));
        }
    }
    if (!(sum_lanes<PAIR_LANES>(magnitude) < md_real(MD_CUDA_MAX_PAIR_SUM)))
        raise_stop_flag(l, l.step, MD_GPU_BLEW_UP);
#pragma unroll
    for (int v = 0; v < Values; v++) {
        long long total = sum_lanes<PAIR_LANES>(sum[v]);
        if (lane() % PAIR_LANES == 0)
            added_value(l, d, v, atom) = md_real(total) * md_real(1 / SUM_UNITS);
    }
    if (lane() % PAIR_LANES == 0)
        check_pair_skin(l, atom, x);
}

// Energies and virials are needed only in a step that is `observed`, or that sums the virial.
__host__ __device__ inline bool needs_all_values(const coupling &d, bool observed) {
    return observed || md_features_need_virial(d.features);
}

template <bool AllValues>
__device__ inline void compute_pair_forces(const launch &l, const coupling &d) {
    constexpr int Values = AllValues ? MD_ADDED_VALUES : MD_ADDED_FORCE + 3;
    delay_if_asked(l, l.step);
    int atom = blockIdx.x * (BLOCK / PAIR_LANES) + threadIdx.x / PAIR_LANES;
    if (atom < l.count && !cancelled(l, l.step)) // the same answer in all lanes of an atom
        sum_pair_forces<Values>(l, d, atom);
}

} // namespace MD_PRECISION
