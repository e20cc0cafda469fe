// One central atom's share of the stencil: its energy U_i, and the partial force dU_i/dr_ij of each
// bond. The atom adds a partial force to its own force, and stores it for the atom at the other
// end.
//
// Every central atom first takes the three-bond path, which assumes that only its nearest three
// neighbours can be bonded, and that no bond is in the switching region. If that is wrong, the atom
// is evaluated again from its whole inner list, on the four-bond path or the general path. Either
// way the result depends only on the present bonds, and not on when the lists were built.
#pragma once

#include "forces/tersoff/general.h"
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

} // namespace MD_PRECISION

struct md_general_source {
    bool multi_element;
    const md_real *strain;
    const uint16_t *slot;
};

MD_INLINE int md_general_bond(const md_general_source *source, int j, md_real d[3]) {
#ifdef __CUDA_ARCH__
    using namespace MD_PRECISION;
    bond_vector(threadIdx.x, source->slot[j], source->strain, d);
    return source->multi_element ? shared().species[source->slot[j]] : 0;
#else
    return 0;
#endif
}

namespace MD_PRECISION {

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

// Fills `unrolled` with the bonds to the first `listed` of these slots. Returns whether every bond
// is below the switching region.
template <unsigned Form, int Count>
__device__ inline bool load_unrolled(const launch &l, const int (&slot)[Count], int listed,
                                     md_unrolled &unrolled) {
    int species[Count];
#pragma unroll
    for (int j = 0; j < Count && Form & MULTI_ELEMENT; j++)
        species[j] = shared().species[slot[j]];
    if (Form & MULTI_ELEMENT)
        md_unrolled_look_up(&unrolled, l.table, shared().species[threadIdx.x], species, Count);
    else
        md_unrolled_use_coefficients(&unrolled, &l.pair, &l.triple);

    bool unswitched = true;
#pragma unroll
    for (int j = 0; j < Count; j++) {
        bond_vector(threadIdx.x, slot[j], strain_of<Form>(), unrolled.d[j]);
        unswitched &= md_unrolled_classify(&unrolled, j, j < listed, l.cutoff2);
    }
    return unswitched;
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
    result.fast_path = load_unrolled<Form>(l, slots, central.count(), unrolled);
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

// ---- The four-bond path and the general path ----

// Bit k says whether entry k of the atom's inner list is within the cutoff.
using bond_set = unsigned long long;
static_assert(MD_MAX_BONDS <= 64, "a bond_set has 64 bits");

template <unsigned Form>
__device__ inline bond_set find_bonds(const launch &l, const inner_entry *inner, int count) {
    bond_set bonds = 0;
#pragma unroll 4
    for (int k = 0; k < count; k++)
        bonds |= bond_set(is_bond<Form>(l, threadIdx.x, inner[k].slot())) << k;
    return bonds;
}

__device__ inline inner_entry take_first(const inner_entry *inner, bond_set &bonds) {
    inner_entry first = inner[__ffsll(bonds) - 1];
    bonds &= bonds - 1;
    return first;
}

__device__ inline void add_and_store(inner_entry bond, const md_real gradient[3],
                                     atom_result &result) {
    if (bond.there() != NO_INDEX)
        store_partial_force(bond.there(), gradient);
    for (int c = 0; c < 3; c++)
        result.force[c] += gradient[c];
}

template <unsigned Form>
__device__ inline atom_result evaluate_any_bonds(const launch &l, const inner_entry *inner,
                                                 bond_set bonds) {
    uint16_t slots[MD_MAX_BONDS];
    md_real by_length[MD_MAX_BONDS], by_zeta[MD_MAX_BONDS];
    md_general_source source = {bool(Form & MULTI_ELEMENT), strain_of<Form>(), slots};
    md_general_atom general = {
        &source, l.table,   Form & MULTI_ELEMENT ? shared().species[threadIdx.x] : 0,
        0,       by_length, by_zeta};
#pragma unroll 1
    for (bond_set left = bonds; left;)
        slots[general.count++] = uint16_t(take_first(inner, left).slot());

    atom_result result = {md_general_energy(&general), {0, 0, 0}};
    for (int j = 0; j < general.count; j++) {
        md_real gradient[3];
        md_general_gradient(&general, j, gradient);
        add_and_store(take_first(inner, bonds), gradient, result);
    }
    return result;
}

template <unsigned Form>
__device__ inline atom_result evaluate_general_path(const launch &l, const inner_entry *inner,
                                                    bond_set bonds) {
    md_unrolled unrolled;
    inner_entry taken[MD_UNROLLED_BONDS];
    bond_set left = bonds;
    int slots[MD_UNROLLED_BONDS];
#pragma unroll
    for (int j = 0; j < MD_UNROLLED_BONDS; j++) {
        taken[j] = left ? take_first(inner, left) : inner_entry::to(0, NO_INDEX, NO_INDEX);
        slots[j] = taken[j].slot();
    }
    bool unswitched = load_unrolled<Form>(l, slots, __popcll(bonds), unrolled);
    if (left != 0 || !(unswitched || l.unrolled_takes_any_length))
        return evaluate_any_bonds<Form>(l, inner, bonds);

    md_real gradient[MD_UNROLLED_BONDS][3];
    atom_result result = {md_unrolled_energy(&unrolled, MD_UNROLLED_BONDS, true, gradient),
                          {0, 0, 0}};
#pragma unroll
    for (int j = 0; j < MD_UNROLLED_BONDS; j++)
        add_and_store(taken[j], gradient[j], result);
    return result;
}

__device__ inline void gather_general_path(const inner_entry *inner, bond_set bonds,
                                           atom_result &result) {
    while (bonds)
        subtract_partial_force(take_first(inner, bonds).here(), result);
}

// ---- Virials ----

// The stencil's result for a local atom.
struct force_result {
    md_real energy, acceleration[3];
    bool fast_path, present[3];
};

__device__ inline void add_to_virial(const md_real d[3], int index, md_real virial[9]) {
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            virial[3 * a + b] = md_fma(d[a], partial_force(index)[b], virial[3 * a + b]);
}

// W_i = sum_j r_ij (x) dU_j/dr_ji, once all partial forces are stored.
template <unsigned Form>
__device__ inline void gather_virial(const launch &l, central_atom central, const force_result &out,
                                     md_real virial[9]) {
    md_real d[3];
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (out.present[k]) {
            bond_vector(threadIdx.x, central.nearest_slot(k), strain_of<Form>(), d);
            add_to_virial(d, 3 * threadIdx.x + k, virial);
        }
#pragma unroll 1
    for (int k = 0; !out.fast_path && k < central.count(); k++) {
        inner_entry bond = inner_list_of_tile(l.tiles)[central.first() + k];
        bond_vector(threadIdx.x, bond.slot(), strain_of<Form>(), d);
        if (md_real_dot(d, d) < l.cutoff2)
            add_to_virial(d, bond.here(), virial);
    }
}

} // namespace MD_PRECISION
