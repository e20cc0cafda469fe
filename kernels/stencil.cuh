// The tile stencil: one block computes the forces on its own atoms, with no atomics and no bond
// data in device memory. flat.cu and dynamic.cu wrap run_tile; resident.cu loops on stencil.
#pragma once

#include "list_checks.cuh"
#include "site.cuh"
#include "sum.cuh"
#include "verlet.cuh"

namespace MD_PRECISION {

// Blocks of MD_GPU_MAX_SITES threads that the registers of a multiprocessor are to hold.
#ifndef MD_BLOCKS
#define MD_BLOCKS (MD_DOUBLE ? 1 : 2)
#endif
#define MD_STENCIL_KERNEL __global__ void __launch_bounds__(MD_GPU_MAX_SITES, MD_BLOCKS)

// What a thread keeps of the atom that it owns.
struct owned {
    motion m;
    md_real mobility;
    md_gpu_anchor anchor;
};

struct outcome {
    md_real energy, acceleration[3];
};

__device__ inline owned load_owned(const launch &l, int atom) {
    return {load_motion(l, atom), l.mobility[atom], l.anchor[atom]};
}

// Call with all atoms placed. Every thread of the block must call it: both barriers stand
// outside all branches. Returns false, to all of them, if any came with `proceed` false.
template <bool Alloy>
__device__ inline bool stencil(const launch &l, const tile &t, const site &s, const owned &me,
                               uint32_t elapsed, bool proceed, outcome &out) {
    bool owner = threadIdx.x < t.own;

    // First barrier: every position is in shared memory before any site reads one.
    if (!__syncthreads_and(proceed))
        return false;

    delay_if_asked(l, l.step + elapsed + 1);
    site_result result = {};
    if (threadIdx.x < t.sites)
        result = evaluate_site<Alloy>(l, t, s);

    // Second barrier: every site has posted before any atom gathers.
    __syncthreads();

    if (owner) {
        gather_force(l, s, result.force);
        out.energy = result.energy;
        for (int c = 0; c < 3; c++)
            out.acceleration[c] = result.force[c] * me.mobility;
    }
    return true;
}

__device__ inline void store_acceleration(const launch &l, int atom, const outcome &out) {
    for (int c = 0; c < 3; c++)
        l.acceleration[c][atom] = out.acceleration[c];
}

// Stores the per-atom fields that were asked for, and returns the atom's part of the totals.
__device__ inline md_totals observe(const launch &l, const site &s, int atom, const motion &m,
                                    md_real energy) {
    size_t id = l.record[atom].id;
    md_real virial[9] = {};
    gather_virial(l, s, virial);
    if (l.energy)
        l.energy[id] = energy;
    double v[3] = {m.v[0], m.v[1], m.v[2]}, w[9];
    for (int k = 0; k < 9; k++) {
        w[k] = virial[k];
        if (l.virial)
            l.virial[9 * id + k] = virial[k];
    }
    return md_totals_of_atom(l.mass[id], v, energy, w);
}

enum task {
    FORCE,  // fill the acceleration buffer
    STEP,   // force, kick, kick, drift
    FINISH, // force, kick, and everything that can be fetched
};

template <bool Alloy, task Task> __device__ inline void run_tile(const launch &l) {
    if (cancelled(l, l.step))
        return;
    delay_if_asked(l, l.step);
    tile t = open_tile(l);
    site s = load_site(l);
    int atom = first_atom(l.tiles) + threadIdx.x;
    bool owner = threadIdx.x < t.own;
    owned me = {};
    if (owner)
        me = load_owned(l, atom);
    load_halo<Alloy>(l, t);
    uint4 watches = load_watches(l, t, threadIdx.x);
    if (owner) {
        place_atom(threadIdx.x, me.m.x);
        if (Alloy)
            shared().species[threadIdx.x] = me.anchor.species;
    }

    outcome out;
    stencil<Alloy>(l, t, s, me, 0, true, out);

    md_totals part = {};
    if (owner) {
        kick(l, me.m, out.acceleration);
        if (Task == STEP) {
            kick(l, me.m, out.acceleration);
            drift(l, me.m, l.step);
        } else {
            store_acceleration(l, atom, out);
        }
        if (Task != FORCE)
            store_motion(l, atom, me.m);
        if (Task == FINISH)
            part = observe(l, s, atom, me.m, out.energy);
    }
    check_lists(l, t, watches, me.anchor, 0);
    if (Task == FINISH)
        sum_totals(l, part);
}

} // namespace MD_PRECISION
