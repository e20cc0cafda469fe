// The tile stencil: one block computes the forces on the local atoms of one tile, with no
// floating-point atomics and no bond data in device memory.
//
// 1. The block loads the positions of its local and halo atoms into shared memory.
// 2. Each central atom (local, or in the first halo shell) computes dU_i/dr_ij for its bonds, and
//    stores these partial forces in shared memory for the atoms at the other ends.
// 3. Each local atom gathers its partial forces.
//
// flat.cu and dynamic.cu call run_tile once per launch, and persistent.cu calls stencil in a loop.
#pragma once

#include "irregular_atoms.cuh"
#include "list_checks.cuh"
#include "sum.cuh"
#include "verlet.cuh"

namespace MD_PRECISION {

// The compiler limits registers so that this many of the largest blocks fit on a multiprocessor.
#define MD_BLOCKS (MD_DOUBLE ? 1 : 2)
#define MD_STENCIL_KERNEL __global__ void __launch_bounds__(MD_GPU_MAX_THREADS, MD_BLOCKS)

// What a thread keeps in registers across the stencil. The first three members describe its local
// atom, and the last has the neighbours of its central atom.
struct local_atom {
    motion m;
    md_real inverse_mass;
    packed_info info;
    central_atom central;
};

// A copy of some registers in local memory. The second pass is rare but needs every register. If
// values stayed live across it, the compiler would keep them in memory on the three-bond path too.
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
    return {load_motion(l, atom), l.inverse_mass[atom], load_info(l, atom),
            central_atoms_of_tile(l.tiles)[threadIdx.x]};
}

// Evaluates again each central atom that the three-bond path got wrong. If the tile has any such
// atom, every thread of the block calls this.
template <unsigned Form, typename Kept>
__device__ inline void second_pass(const launch &l, const tile &t, Kept &me,
                                   three_bond_result &result) {
    bool irregular = !result.fast_path || shared().general_path[threadIdx.x / 32] >> lane() & 1;
    bond_set bonds = 0;
    if (__any_sync(~0U, irregular)) {
        spilled<Kept> saved(me);
        bonds = evaluate_irregular<Form>(l, me.central, irregular, result);
        saved.restore(me);
    }
    if (irregular)
        result = {result, false, {false, false, false}};
    __syncthreads(); // the new partial forces are stored, and every thread has read its flag
    clear_general_path_flags();
    if (threadIdx.x < t.locals)
        gather_bonds(inner_list_of_tile(l.tiles) + me.central.first(), bonds, result);
}

// Computes the energy and acceleration of each local atom, from the positions that the caller has
// put in shared memory. Every thread of the block must call it, so that all reach its barriers. If
// any thread passes `proceed` as false, it computes nothing and returns false to all of them.
template <unsigned Form, typename Kept>
__device__ inline bool stencil(const launch &l, const tile &t, Kept &me, uint32_t step,
                               bool proceed, force_result &out) {
    // First barrier: every position is in shared memory before any thread reads one.
    if (!__syncthreads_and(proceed))
        return false;

    delay_if_asked(l, step + 1);
    three_bond_result result = {{}, true, {}};
    if (threadIdx.x < t.central_atoms)
        result = evaluate_three_bonds<Form>(l, me.central);
    bool any_general_path = flag_extra_bonds<Form>(l, t) || !result.fast_path;

    // Second barrier: every partial force is stored before any atom gathers.
    any_general_path = __syncthreads_or(any_general_path);

    if (__builtin_expect(any_general_path, 0))
        second_pass<Form>(l, t, me, result);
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

// Stores the per-atom energy and virial if the output needs them, and returns the atom's
// contribution to the totals.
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
    uint4 outer_pairs; // the first four that this thread checks
};

// Reads the tile's header, and puts its positions in shared memory. Velocities are loaded only if
// `Moving`. `halo` is the entry of this thread's first halo atom, and `move` brings each local and
// halo atom up to date first. Put no branch between the caller's loads and these, because one there
// costs 8% of a large sheet's step.
template <unsigned Form, bool Moving, typename Move = up_to_date>
__device__ inline one_step_atom load_tile(const launch &l, tile &t, md_gpu_halo halo,
                                          Move move = {}) {
    // Every load is issued before the first is used, so that their latencies overlap. The halo's
    // come first, which is 4% faster on a large sheet.
    halo_atom<Move> first = load_halo_atom(l, halo, move);
    t = read_tile_header(l);
    one_step_atom me = {load_local_atom(l, atom_or_first(l, t))};
    for (int c = 0; c < 3 && !Moving; c++)
        me.m.v[c] = 0;
    auto own_move = move.load(atom_or_first(l, t));
    move.prepare();
    place_halo<bool(Form & MULTI_ELEMENT)>(l, t, first, move);
    me.outer_pairs = load_outer_pairs(l, t, threadIdx.x);
    if (threadIdx.x < t.locals) {
        move.apply(own_move, me.m, true);
        place_atom(threadIdx.x, me.m.x);
        if (Form & MULTI_ELEMENT)
            shared().species[threadIdx.x] = unpacked(me.info).species;
    }
    return me;
}

// What one launch of run_tile does.
enum task {
    FORCE,  // computes the forces, and stores the accelerations
    STEP,   // computes the forces, ends this step with a kick, then kicks and drifts to the next
    FINISH, // computes the forces, kicks, and stores the accelerations, fields and totals
};

template <task Task>
__device__ inline void integrate_nve(const launch &l, int atom, motion &m,
                                     const md_real acceleration[3]) {
    kick(l, m, acceleration);
    if (Task == STEP) {
        kick(l, m, acceleration);
        drift(l, m, l.step);
    } else {
        for (int c = 0; c < 3; c++)
            l.acceleration[c][atom] = acceleration[c];
    }
    if (Task != FORCE)
        store_motion(l, atom, m);
}

// One tile's share of an NVE step: the forces, the integration, and the neighbour list checks.
template <bool MultiElement, task Task>
__device__ inline void run_tile(const launch &l, md_gpu_halo halo) {
    constexpr unsigned Form = MultiElement ? MULTI_ELEMENT : SINGLE_ELEMENT;
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    tile t;
    one_step_atom me = load_tile<Form, Task != FORCE>(l, t, halo);
    force_result out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;

    int atom = first_atom(l.tiles) + threadIdx.x;
    md_totals part = {};
    if (threadIdx.x < t.locals) {
        integrate_nve<Task>(l, atom, me.m, out.acceleration);
        if (Task == FINISH) {
            md_real virial[9] = {};
            gather_virial<Form>(l, me.central, out, virial);
            part = observe(l, me, atom, out.energy, virial);
        }
    }
    check_lists(l, t, me.outer_pairs, unpacked(me.info), 0);
    if (Task == FINISH)
        sum_totals(l, part);
}

} // namespace MD_PRECISION
