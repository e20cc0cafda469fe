// The argument of every stepping kernel: md_gpu_system in the types and units that a step uses.
#pragma once

#include "fixed.cuh"
#include "forces/tersoff/coefficients.h"

namespace MD_PRECISION {

struct state {
    fixed *position[3];
    md_real *velocity[3];
};

struct launch {
    int count;
    uint32_t step;
    state from, to;
    md_real *acceleration[3];
    const md_real *inverse_mass;
    const md_gpu_atom_info *info;
    const md_gpu_identity *identity;
    const double *mass;
    uint8_t *wide_shell;
    md_real *energy, *virial;
    md_gpu_tiles tiles;
    md_gpu_status *status;
    fixed cell[3][3];

    const md_tersoff_table *table;
    md_pair_coefficients pair; // these two are used if there is only one element
    md_triple_coefficients triple;
    bool unrolled_takes_any_length;
    md_real cutoff2;

    md_real half_step;
    md_real fixed_per_speed; // turns a velocity into one step's drift in fixed point
    md_real runaway_speed2;

    // For list_checks.cuh, in the units of 32-bit fixed-point coordinates, except that
    // quantised_cutoff2 is in those of quantised positions.
    float outer_cutoff2, wide_shell_range2, half_skin2;
    float normal[3]; // scaled by sqrt(1 - normal_scale^2)
    int quantised_cutoff2;
    uint32_t centre_displacement[3], centre_step[3];

    bool delay_warps;
    bool overlaps; // see chained_launch.cuh
};

// A quantised position holds three coordinates in a byte each, in 1/32 angstrom.
constexpr int QUANTISED_SHIFT = 24 - 5;

inline state typed(const md_gpu_state &buffers) {
    state result;
    for (int c = 0; c < 3; c++) {
        result.position[c] = static_cast<fixed *>(buffers.position[c]);
        result.velocity[c] = static_cast<md_real *>(buffers.velocity[c]);
    }
    return result;
}

inline void set_list_checks(launch &l, const md_gpu_system &system) {
    const md_list_criterion &criterion = system.criterion;
    double outer_cutoff = criterion.cutoff + 1e-3; // a margin for fp32 rounding
    // The build position is truncated, so the limit on displacements allows for its error.
    double half_skin = criterion.skin / 2 - BUILD_POSITION_ERROR;
    // Truncation and borrows between bytes add an error of at most (1, 2, 2, 1) units.
    double quantised_cutoff = outer_cutoff * 32 + 3.2;
    l.outer_cutoff2 = float(pow(outer_cutoff * FIXED32_PER_ANGSTROM, 2));
    l.wide_shell_range2 =
        float(pow((criterion.cutoff + MD_GPU_NARROW_MARGIN) * FIXED32_PER_ANGSTROM, 2));
    l.half_skin2 = float(pow(half_skin * FIXED32_PER_ANGSTROM, 2));
    l.quantised_cutoff2 = int(quantised_cutoff * quantised_cutoff) + 1;
    for (int c = 0; c < 3; c++) {
        l.normal[c] =
            float(criterion.normal[c] * sqrt(1 - criterion.normal_scale * criterion.normal_scale));
        l.centre_displacement[c] =
            uint32_t(llrint(system.centre_displacement[c] * FIXED32_PER_ANGSTROM));
        l.centre_step[c] =
            uint32_t(llrint(system.centre_velocity[c] * system.timestep * FIXED32_PER_ANGSTROM));
    }
}

inline launch launch_of(const md_gpu_system &system) {
    launch l = {};
    l.count = system.count;
    l.step = system.step;
    l.from = typed(system.state);
    l.to = typed(system.next);
    for (int c = 0; c < 3; c++) {
        l.acceleration[c] = static_cast<md_real *>(system.acceleration[c]);
        for (int k = 0; k < 3; k++)
            l.cell[k][c] = fixed(unwrapped_of(system.cell.vector[k][c]));
    }
    l.inverse_mass = static_cast<const md_real *>(system.inverse_mass);
    l.info = system.info;
    l.identity = system.identity;
    l.mass = system.mass;
    l.wide_shell = system.wide_shell;
    l.energy = static_cast<md_real *>(system.energy);
    l.virial = static_cast<md_real *>(system.virial);
    l.tiles = system.tiles;
    l.status = system.status;

    if (const auto *table = static_cast<const md_tersoff_table *>(system.host_table)) {
        l.table = static_cast<const md_tersoff_table *>(system.table);
        l.pair = table->pair[0][0];
        l.triple = table->triple[0][0][0];
        l.unrolled_takes_any_length = table->unrolled_takes_any_length;
    }
    l.cutoff2 = md_real(system.cutoff * system.cutoff);

    l.half_step = md_real(system.timestep / 2);
    l.fixed_per_speed = md_real(system.timestep * FIXED_PER_ANGSTROM);
    l.runaway_speed2 = md_real(fmin(pow(MD_MAX_MOVE / system.timestep, 2), FLT_MAX));
    set_list_checks(l, system);
    l.delay_warps = system.delay_warps;
    l.overlaps = system.overlaps_launches;
    return l;
}

// An md_gpu_atom_info as it was loaded. The compiler would take that struct apart at once, and so
// wait for it before it issues the loads that follow.
struct packed_info {
    uint2 words;
};

__device__ inline packed_info load_info(const launch &l, int atom) {
    return {reinterpret_cast<const uint2 *>(l.info)[atom]};
}

__device__ inline md_gpu_atom_info unpacked(packed_info packed) {
    md_gpu_atom_info info;
    memcpy(&info, &packed, sizeof info);
    return info;
}

__device__ inline void raise_stop_flag(const launch &l, uint32_t step, md_gpu_stop_reason reason) {
    atomicMin(&l.status->stop_flag, step * MD_GPU_STOP_REASONS + reason);
}

// Whether the stop flag is set for a step before `step`. The calling launch sets it only for `step`
// and later, so all of its threads get the same answer, and may return before a barrier.
__device__ inline bool cancelled(const launch &l, uint32_t step) {
    return l.status->stop_flag < step * MD_GPU_STOP_REASONS;
}

// For tests: holds some warps back by up to 16 microseconds, so that a missing barrier, fence or
// wait shows as a wrong result.
__device__ inline void delay_if_asked(const launch &l, uint32_t salt) {
    if (l.delay_warps) {
        uint32_t hash = (blockIdx.x * 977 + threadIdx.x / 32 * 131 + salt) * 0x9E3779B9U;
        hash = (hash ^ hash >> 15) * 0x9E3779B9U;
        if (hash >> 30 == 0)
            __nanosleep(hash >> 16);
    }
}

} // namespace MD_PRECISION
