// The argument of every stepping kernel: md_gpu_system in the types and units that a step uses.
#pragma once

#include "fixed.cuh"
#include "forces/tersoff/coefficients.h"

namespace MD_PRECISION {

struct state {
    word *position[3];
    md_real *velocity[3];
};

struct launch {
    int count;
    uint32_t step;
    state from, to;
    md_real *acceleration[3];
    const md_real *mobility;
    const md_gpu_anchor *anchor;
    const md_gpu_record *record;
    const double *mass;
    uint8_t *restless;
    md_real *energy, *virial;
    md_gpu_tiles tiles;
    md_gpu_control *control;
    word cell[3][3];

    const md_tersoff_table *table;
    md_pair_terms pair; // of a system with one element
    md_triple_terms triple;
    bool few_take_any_length;
    md_real cutoff2;

    md_real half_step;
    md_real words_per_speed; // the drift of one step
    md_real runaway_speed2;

    // For the checks that the lists still hold, in short words.
    float watch2, restless2, leash2, normal[3]; // the normal is scaled by sqrt(1 - squash^2)
    int coarse_watch2;
    uint32_t drift[3], drift_per_step[3];

    bool delay_warps;
};

// A coarse word holds three coordinates in a byte each, in 1/32 angstrom.
constexpr int COARSE_SHIFT = 24 - 5;

inline state typed(const md_gpu_state &buffers) {
    state result;
    for (int c = 0; c < 3; c++) {
        result.position[c] = static_cast<word *>(buffers.position[c]);
        result.velocity[c] = static_cast<md_real *>(buffers.velocity[c]);
    }
    return result;
}

inline void set_list_checks(launch &l, const md_gpu_system &system) {
    const md_list_rule &rule = system.rule;
    double watch = rule.cutoff + 1e-3;      // room for fp32
    double leash = rule.skin / 2 - 0.01;    // and for the anchor's resolution
    double coarse_watch = watch * 32 + 3.2; // truncation and borrows cost (1, 2, 2, 1) at most
    l.watch2 = float(pow(watch * SHORT_PER_ANGSTROM, 2));
    l.restless2 = float(pow((rule.cutoff + MD_GPU_NARROW_MARGIN) * SHORT_PER_ANGSTROM, 2));
    l.leash2 = float(pow(leash * SHORT_PER_ANGSTROM, 2));
    l.coarse_watch2 = int(coarse_watch * coarse_watch) + 1;
    for (int c = 0; c < 3; c++) {
        l.normal[c] = float(rule.normal[c] * sqrt(1 - rule.squash * rule.squash));
        l.drift[c] = uint32_t(llrint(system.drift[c] * SHORT_PER_ANGSTROM));
        l.drift_per_step[c] =
            uint32_t(llrint(system.drift_velocity[c] * system.timestep * SHORT_PER_ANGSTROM));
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
            l.cell[k][c] = word(wide_of(system.cell.vector[k][c]));
    }
    l.mobility = static_cast<const md_real *>(system.mobility);
    l.anchor = system.anchor;
    l.record = system.record;
    l.mass = system.mass;
    l.restless = system.restless;
    l.energy = static_cast<md_real *>(system.energy);
    l.virial = static_cast<md_real *>(system.virial);
    l.tiles = system.tiles;
    l.control = system.control;

    const auto *table = static_cast<const md_tersoff_table *>(system.host_table);
    l.table = static_cast<const md_tersoff_table *>(system.table);
    l.pair = table->pair[0][0];
    l.triple = table->triple[0][0][0];
    l.few_take_any_length = table->few_take_any_length;
    l.cutoff2 = md_real(system.cutoff * system.cutoff);

    l.half_step = md_real(system.timestep / 2);
    l.words_per_speed = md_real(system.timestep * WORDS_PER_ANGSTROM);
    l.runaway_speed2 = md_real(fmin(pow(MD_MAX_MOVE / system.timestep, 2), FLT_MAX));
    set_list_checks(l, system);
    l.delay_warps = system.delay_warps;
    return l;
}

__device__ inline void raise_alarm(const launch &l, uint32_t step, md_gpu_alarm reason) {
    atomicMin(&l.control->alarm, step * MD_GPU_ALARM_KINDS + reason);
}

// Whether an earlier launch has failed. This launch raises alarms only for `step` and later, so
// all of its threads get the same answer, and may return before a barrier.
__device__ inline bool cancelled(const launch &l, uint32_t step) {
    return l.control->alarm < step * MD_GPU_ALARM_KINDS;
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
