// The tile stencil: one block computes the forces on its own atoms, with no atomics and no bond
// data in device memory. flat.cu and dynamic.cu wrap run_tile; persistent.cu loops on stencil.
#pragma once

#include "bond_forces.cuh"
#include "list_checks.cuh"
#include "sum.cuh"
#include "verlet.cuh"

namespace MD_PRECISION {

// Blocks of MD_GPU_MAX_THREADS threads that the registers of a multiprocessor are to hold.
#define MD_BLOCKS (MD_DOUBLE ? 1 : 2)
#define MD_STENCIL_KERNEL __global__ void __launch_bounds__(MD_GPU_MAX_THREADS, MD_BLOCKS)

// What a thread keeps across the stencil. The first three are of the atom that it owns.
struct local_atom {
    motion m;
    md_real inverse_mass;
    md_gpu_atom_info info;
    central_atom s;
};

// A copy in local memory. The rare path needs every register, and if values stayed live across it
// the compiler would keep them in memory on the usual path too.
template <typename Kept> struct spilled {
    volatile uint32_t units[sizeof(Kept) / 4];

    __device__ explicit spilled(const Kept &kept) {
        uint32_t copy[sizeof(Kept) / 4];
        memcpy(copy, &kept, sizeof copy);
        for (size_t k = 0; k < sizeof(Kept) / 4; k++)
            units[k] = copy[k];
    }
    __device__ void restore(Kept &kept) const {
        uint32_t copy[sizeof(Kept) / 4];
        for (size_t k = 0; k < sizeof(Kept) / 4; k++)
            copy[k] = units[k];
        memcpy(&kept, copy, sizeof copy);
    }
};

__device__ inline local_atom load_local_atom(const launch &l, int atom) {
    return {load_motion(l, atom), l.inverse_mass[atom], l.info[atom],
            central_atoms_of_tile(l.tiles)[threadIdx.x]};
}

// Does the irregular sites again. The whole block comes here if it has any.
template <unsigned Form>
__device__ inline void redo_by_general_path(const launch &l, const tile &t, central_atom s,
                                            three_bond_result &result) {
    bool general_path =
        !result.fast_path || shared().general_path[threadIdx.x / 32] >> threadIdx.x % 32 & 1;
    const inner_entry *inner = inner_list_of_tile(l.tiles) + s.first();
    bond_set bonds = 0;
    if (general_path) {
        bonds = find_bonds<Form>(l, inner, s.count());
        result = {evaluate_general_path<Form>(l, inner, bonds), false, {false, false, false}};
    }
    __syncthreads(); // they have posted again, and all have read their flag
    clear_general_path_flags();
    if (threadIdx.x < t.locals)
        gather_general_path(inner, bonds, result);
}

// Call with all atoms placed. Every thread of the block must call it: no barrier stands in a branch
// that only some take. Returns false, to all of them, if any came with `proceed` false.
template <unsigned Form, typename Kept>
__device__ inline bool stencil(const launch &l, const tile &t, Kept &me, uint32_t step,
                               bool proceed, force_result &out) {
    // First barrier: every position is in shared memory before any site reads one.
    if (!__syncthreads_and(proceed))
        return false;

    delay_if_asked(l, step + 1);
    three_bond_result result = {{}, true, {}};
    if (threadIdx.x < t.central_atoms)
        result = evaluate_three_bonds<Form>(l, me.s);
    bool any_general_path = flag_extra_bonds<Form>(l, t) || !result.fast_path;

    // Second barrier: every site has posted before any atom gathers.
    any_general_path = __syncthreads_or(any_general_path);

    if (__builtin_expect(any_general_path, 0)) {
        spilled<Kept> aside(me);
        redo_by_general_path<Form>(l, t, me.s, result);
        aside.restore(me);
    }
    if (threadIdx.x < t.locals) {
        gather_three_bonds(result);
        out.energy = result.energy;
        out.fast_path = result.fast_path;
        for (int c = 0; c < 3; c++) {
            out.acceleration[c] = result.force[c] * me.inverse_mass;
            out.present[c] = result.present[c];
        }
    }
    return true;
}

__device__ inline void store_acceleration(const launch &l, int atom, const force_result &out) {
    for (int c = 0; c < 3; c++)
        l.acceleration[c][atom] = out.acceleration[c];
}

// Stores the per-atom fields that were asked for, and returns the atom's part of the totals.
__device__ inline md_totals observe(const launch &l, const local_atom &me, int atom, md_real energy,
                                    const md_real virial[9]) {
    size_t id = l.identity[atom].id;
    if (l.energy)
        l.energy[id] = energy;
    double v[3] = {me.m.v[0], me.m.v[1], me.m.v[2]}, w[9];
    for (int k = 0; k < 9; k++) {
        w[k] = virial[k];
        if (l.virial)
            l.virial[9 * id + k] = virial[k];
    }
    return md_totals_of_atom(l.mass[id], v, energy, w);
}

struct one_step_atom : local_atom {
    uint4 outer_pairs; // the thread's first
};

// Opens the tile and places its atoms. Velocities are loaded only if it is `Moving`. Let no branch
// stand between the caller's loads and these: one there costs 8% of a large sheet's step.
template <unsigned Form, bool Moving>
__device__ inline one_step_atom load_tile(const launch &l, tile &t) {
    // Everything that depends on no other load is asked for first.
    md_gpu_halo halo = load_halo_entry(l, reverse_rank());
    t = read_tile_header(l);
    one_step_atom me = {load_local_atom(l, atom_or_first(l, t)),
                        load_outer_pairs(l, t, threadIdx.x)};
    for (int c = 0; c < 3 && !Moving; c++)
        me.m.v[c] = 0;
    load_halo<bool(Form & MULTI_ELEMENT)>(l, t, halo);
    if (threadIdx.x < t.locals) {
        place_atom(threadIdx.x, me.m.x);
        if (Form & MULTI_ELEMENT)
            shared().species[threadIdx.x] = me.info.species;
    }
    return me;
}

enum task {
    FORCE,  // fill the acceleration buffer
    STEP,   // force, kick, kick, drift
    FINISH, // force, kick, and everything that can be fetched
};

template <bool MultiElement, task Task> __device__ inline void run_tile(const launch &l) {
    constexpr unsigned Form = MultiElement ? MULTI_ELEMENT : SINGLE_ELEMENT;
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    tile t;
    one_step_atom me = load_tile<Form, Task != FORCE>(l, t);
    force_result out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;

    int atom = first_atom(l.tiles) + threadIdx.x;
    md_totals part = {};
    if (threadIdx.x < t.locals) {
        kick(l, me.m, out.acceleration);
        if (Task == STEP) {
            kick(l, me.m, out.acceleration);
            drift(l, me.m, l.step);
        } else {
            store_acceleration(l, atom, out);
        }
        if (Task != FORCE)
            store_motion(l, atom, me.m);
        if (Task == FINISH) {
            md_real virial[9] = {};
            gather_virial<Form>(l, me.s, out, virial);
            part = observe(l, me, atom, out.energy, virial);
        }
    }
    check_lists(l, t, me.outer_pairs, me.info, 0);
    if (Task == FINISH)
        sum_totals(l, part);
}

} // namespace MD_PRECISION
