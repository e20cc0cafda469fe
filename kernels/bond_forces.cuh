// One central atom's share of the stencil: its energy U_i, and the partial force dU_i/dr_ij of each
// bond. The atom adds a partial force to its own force, and stores it for the atom at the other
// end.
//
// Every central atom first takes the three-bond path, which assumes that only its nearest three
// neighbours can be bonded, and that no bond is in the switching region. If that is wrong, the atom
// is evaluated again from its whole inner list, in irregular_atoms.cuh. Either
// way the result depends only on the present bonds, and not on when the lists were built.
#pragma once

#include "forces/tersoff/unrolled.h"
#include "integrator.cuh"
#include "tile.cuh"

namespace MD_PRECISION {

// The bits of the template argument `Form`: what a copy of the stencil is compiled to handle.
enum : unsigned { SINGLE_ELEMENT = 0, MULTI_ELEMENT = 1, STRAINED = 2 };

template <unsigned Form> __device__ inline const md_real *strain_of() {
    if constexpr (Form & STRAINED)
        return &block_integrator().coefficients.strain[0][0];
    else
        return nullptr;
}

__device__ inline void bond_vector(int from, int to, const md_real *strain, md_real d[3]) {
    for (int c = 0; c < 3; c++)
        d[c] = separation(shared().position[from][c], shared().position[to][c]);
    if (strain)
        md_deform(strain, d);
}

struct atom_result {
    md_real energy, force[3];
};

__device__ inline void store_partial_force(int index, const md_real gradient[3]) {
    for (int c = 0; c < 3; c++)
        partial_force(index)[c] = gradient[c];
}

__device__ inline void subtract_partial_force(int index, atom_result &result) {
    for (int c = 0; c < 3; c++)
        result.force[c] -= partial_force(index)[c];
}

template <unsigned Form> __device__ inline bool is_bond(const launch &l, int from, int to) {
    md_real d[3];
    bond_vector(from, to, strain_of<Form>(), d);
    return md_real_dot(d, d) < l.cutoff2;
}

template <unsigned Form>
__device__ inline void find_coefficients(const launch &l, int centre, const int *species, int count,
                                         md_unrolled &unrolled) {
    if (Form & MULTI_ELEMENT)
        md_unrolled_look_up(&unrolled, l.table, shared().species[centre], species, count);
    else
        md_unrolled_use_coefficients(&unrolled, &l.pair, &l.triple);
}

// ---- The three-bond path ----

struct three_bond_result : atom_result {
    bool fast_path, present[3];
};

template <unsigned Form>
__device__ inline three_bond_result evaluate_three_bonds(const launch &l, central_atom central) {
    md_unrolled unrolled;
    three_bond_result result;
    const int slots[3] = {central.nearest_slot(0), central.nearest_slot(1),
                          central.nearest_slot(2)};
    int species[3];
#pragma unroll
    for (int j = 0; j < 3 && Form & MULTI_ELEMENT; j++)
        species[j] = shared().species[slots[j]];
    find_coefficients<Form>(l, threadIdx.x, species, 3, unrolled);
    result.fast_path = true;
#pragma unroll
    for (int j = 0; j < 3; j++) {
        bond_vector(threadIdx.x, slots[j], strain_of<Form>(), unrolled.d[j]);
        result.fast_path &= md_unrolled_classify(&unrolled, j, j < central.count(), l.cutoff2);
    }
    md_real gradient[3][3];
    result.energy = md_unrolled_energy(&unrolled, 3, false, gradient);
#pragma unroll
    for (int k = 0; k < 3; k++) {
        result.present[k] = unrolled.present[k] != 0;
        if (central.nearest_rank(k) != NO_RANK)
            store_partial_force(3 * central.nearest_slot(k) + central.nearest_rank(k), gradient[k]);
        result.force[k] = gradient[0][k] + gradient[1][k] + gradient[2][k];
    }
    return result;
}

// F_i = sum_j dU_i/dr_ij - sum_j dU_j/dr_ji, for a local atom, once all partial forces are stored.
__device__ inline void gather_three_bonds(three_bond_result &result) {
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (result.present[k])
            subtract_partial_force(3 * threadIdx.x + k, result);
}

// The whole block checks the extra neighbours. If one is within the cutoff, both atoms of the pair
// are flagged for the general path.
template <unsigned Form> __device__ inline bool flag_extra_bonds(const launch &l, const tile &t) {
    bool found = false;
#pragma unroll 1
    for (int k = reverse_rank(); k < t.extras; k += blockDim.x) {
        uint32_t pair = extras_of_tile(l.tiles)[k];
        if (!is_bond<Form>(l, pair >> 16, pair & 0xffff))
            continue;
        found = true;
        for (int slot : {pair >> 16, pair & 0xffff})
            if (slot < t.central_atoms)
                atomicOr(&shared().general_path[slot / 32], 1U << slot % 32);
    }
    return found;
}

// ---- Virials ----

// The stencil's result for a local atom.
struct force_result {
    md_real energy, acceleration[3];
    bool fast_path, present[3];
};

// A bond that is not `present` adds zeros, which is cheaper than a branch.
__device__ inline void add_to_virial(const md_real d[3], int index, bool present,
                                     md_real virial[9]) {
    for (int b = 0; b < 3; b++) {
        md_real partial = present ? partial_force(index)[b] : 0;
        for (int a = 0; a < 3; a++)
            virial[3 * a + b] = md_fma(d[a], partial, virial[3 * a + b]);
    }
}

// W_i = sum_j r_ij (x) dU_j/dr_ji, once all partial forces are stored.
template <unsigned Form>
__device__ inline void gather_virial(const launch &l, central_atom central, const force_result &out,
                                     md_real virial[9]) {
    md_real d[3];
#pragma unroll
    for (int k = 0; k < 3; k++) {
        bond_vector(threadIdx.x, central.nearest_slot(k), strain_of<Form>(), d);
        add_to_virial(d, 3 * threadIdx.x + k, out.present[k], virial);
    }
#pragma unroll 1
    for (int k = 0; !out.fast_path && k < central.count(); k++) {
        inner_entry bond = inner_list_of_tile(l.tiles)[central.first() + k];
        bond_vector(threadIdx.x, bond.slot(), strain_of<Form>(), d);
        if (md_real_dot(d, d) < l.cutoff2)
            add_to_virial(d, bond.here(), true, virial);
    }
}

} // namespace MD_PRECISION
