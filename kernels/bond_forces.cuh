// One site's share of the stencil: its energy U_i, and dU_i/dr_ij for each bond, which it keeps
// as its own force and posts to the inbox at the bond's far end.
//
// Every site first takes its three main links as a trio of plain bonds. If that was wrong, because
// a spare link is a bond or a bond is not plain, the site is irregular and is done again from all
// of its links. Either way the result depends on the present bonds alone.
#pragma once

#include "forces/tersoff/general.h"
#include "forces/tersoff/unrolled.h"
#include "integrator.cuh"
#include "tile.cuh"

namespace MD_PRECISION {

// What a copy of the stencil is compiled to handle, as bits.
enum : unsigned { PLAIN = 0, ALLOY = 1, STRAINED = 2 };

template <unsigned Form> __device__ inline const md_real *strain_of() {
    if constexpr (Form & STRAINED)
        return &steer().turn.strain[0][0];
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

struct md_crowd_source {
    bool alloy;
    const md_real *strain;
    const uint16_t *slot;
};

MD_INLINE int md_crowd_bond(const md_crowd_source *source, int j, md_real d[3]) {
#ifdef __CUDA_ARCH__
    using namespace MD_PRECISION;
    bond_vector(threadIdx.x, source->slot[j], source->strain, d);
    return source->alloy ? shared().species[source->slot[j]] : 0;
#else
    return 0;
#endif
}

namespace MD_PRECISION {

struct site_result {
    md_real energy, force[3];
};

__device__ inline void post(int place, const md_real gradient[3]) {
    for (int c = 0; c < 3; c++)
        inbox(place)[c] = gradient[c];
}

__device__ inline void collect(int place, site_result &result) {
    for (int c = 0; c < 3; c++)
        result.force[c] -= inbox(place)[c];
}

template <unsigned Form> __device__ inline bool is_bond(const launch &l, int from, int to) {
    md_real d[3];
    bond_vector(from, to, strain_of<Form>(), d);
    return md_real_dot(d, d) < l.cutoff2;
}

// Fills `few` with the first `linked` of these slots, and says if every bond among them is plain.
template <unsigned Form, int Count>
__device__ inline bool load_few(const launch &l, const int (&slot)[Count], int linked,
                                md_few &few) {
    int species[Count];
#pragma unroll
    for (int j = 0; j < Count && Form & ALLOY; j++)
        species[j] = shared().species[slot[j]];
    if (Form & ALLOY)
        md_few_look_up(&few, l.table, shared().species[threadIdx.x], species, Count);
    else
        md_few_use_terms(&few, &l.pair, &l.triple);

    bool plain = true;
#pragma unroll
    for (int j = 0; j < Count; j++) {
        bond_vector(threadIdx.x, slot[j], strain_of<Form>(), few.d[j]);
        plain &= md_few_classify(&few, j, j < linked, l.cutoff2);
    }
    return plain;
}

// ---- The trio ----

struct trio_result : site_result {
    bool regular, present[3];
};

template <unsigned Form> __device__ inline trio_result evaluate_trio(const launch &l, site s) {
    md_few few;
    trio_result result;
    const int slots[3] = {s.main_slot(0), s.main_slot(1), s.main_slot(2)};
    result.regular = load_few<Form>(l, slots, s.count(), few);
    md_real gradient[3][3];
    result.energy = md_few_energy(&few, 3, false, gradient);
#pragma unroll
    for (int k = 0; k < 3; k++) {
        result.present[k] = few.present[k] != 0;
        if (s.main_rank(k) != NO_RANK)
            post(3 * s.main_slot(k) + s.main_rank(k), gradient[k]);
        result.force[k] = gradient[0][k] + gradient[1][k] + gradient[2][k];
    }
    return result;
}

// F_i = sum_j dU_i/dr_ij - sum_j dU_j/dr_ji, for an own atom once all sites have posted.
__device__ inline void gather_trio(trio_result &result) {
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (result.present[k])
            collect(3 * threadIdx.x + k, result);
}

// The whole block looks through the spare links. One that is a bond makes both ends irregular.
template <unsigned Form> __device__ inline bool flag_spare_bonds(const launch &l, const tile &t) {
    bool found = false;
#pragma unroll 1
    for (int k = reverse_rank(); k < t.spares; k += blockDim.x) {
        uint32_t pair = spares_of_tile(l.tiles)[k];
        if (!is_bond<Form>(l, pair >> 16, pair & 0xffff))
            continue;
        found = true;
        for (int slot : {pair >> 16, pair & 0xffff})
            if (slot < t.sites)
                atomicOr(&shared().irregular[slot / 32], 1U << slot % 32);
    }
    return found;
}

// ---- Irregular sites ----

// Bit k says whether the site's link k is a bond.
using bond_set = unsigned long long;
static_assert(MD_MAX_BONDS <= 64, "a bond_set has 64 bits");

template <unsigned Form>
__device__ inline bond_set find_bonds(const launch &l, const link *links, int count) {
    bond_set bonds = 0;
#pragma unroll 4
    for (int k = 0; k < count; k++)
        bonds |= bond_set(is_bond<Form>(l, threadIdx.x, links[k].slot())) << k;
    return bonds;
}

__device__ inline link take_first(const link *links, bond_set &bonds) {
    link first = links[__ffsll(bonds) - 1];
    bonds &= bonds - 1;
    return first;
}

__device__ inline void keep_and_post(link bond, const md_real gradient[3], site_result &result) {
    if (bond.there() != NO_PLACE)
        post(bond.there(), gradient);
    for (int c = 0; c < 3; c++)
        result.force[c] += gradient[c];
}

template <unsigned Form>
__device__ inline site_result evaluate_crowd(const launch &l, const link *links, bond_set bonds) {
    uint16_t slots[MD_MAX_BONDS];
    md_real by_length[MD_MAX_BONDS], by_zeta[MD_MAX_BONDS];
    md_crowd_source source = {bool(Form & ALLOY), strain_of<Form>(), slots};
    md_crowd crowd = {&source, l.table,   Form & ALLOY ? shared().species[threadIdx.x] : 0,
                      0,       by_length, by_zeta};
#pragma unroll 1
    for (bond_set left = bonds; left;)
        slots[crowd.count++] = uint16_t(take_first(links, left).slot());

    site_result result = {md_crowd_energy(&crowd), {0, 0, 0}};
    for (int j = 0; j < crowd.count; j++) {
        md_real gradient[3];
        md_crowd_gradient(&crowd, j, gradient);
        keep_and_post(take_first(links, bonds), gradient, result);
    }
    return result;
}

template <unsigned Form>
__device__ inline site_result evaluate_irregular(const launch &l, const link *links,
                                                 bond_set bonds) {
    md_few few;
    link taken[MD_FEW];
    bond_set left = bonds;
    int slots[MD_FEW];
#pragma unroll
    for (int j = 0; j < MD_FEW; j++) {
        taken[j] = left ? take_first(links, left) : link::to(0, NO_PLACE, NO_PLACE);
        slots[j] = taken[j].slot();
    }
    bool plain = load_few<Form>(l, slots, __popcll(bonds), few);
    if (left != 0 || !(plain || l.few_take_any_length))
        return evaluate_crowd<Form>(l, links, bonds);

    md_real gradient[MD_FEW][3];
    site_result result = {md_few_energy(&few, MD_FEW, true, gradient), {0, 0, 0}};
#pragma unroll
    for (int j = 0; j < MD_FEW; j++)
        keep_and_post(taken[j], gradient[j], result);
    return result;
}

__device__ inline void gather_irregular(const link *links, bond_set bonds, site_result &result) {
    while (bonds)
        collect(take_first(links, bonds).here(), result);
}

// ---- Virials ----

// What the stencil leaves for an own atom.
struct outcome {
    md_real energy, acceleration[3];
    bool regular, present[3];
};

__device__ inline void add_to_virial(const md_real d[3], int place, md_real virial[9]) {
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            virial[3 * a + b] = md_fma(d[a], inbox(place)[b], virial[3 * a + b]);
}

// W_i = sum_j r_ij (x) dU_j/dr_ji, once all sites have posted.
template <unsigned Form>
__device__ inline void gather_virial(const launch &l, site s, const outcome &out,
                                     md_real virial[9]) {
    md_real d[3];
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (out.present[k]) {
            bond_vector(threadIdx.x, s.main_slot(k), strain_of<Form>(), d);
            add_to_virial(d, 3 * threadIdx.x + k, virial);
        }
#pragma unroll 1
    for (int k = 0; !out.regular && k < s.count(); k++) {
        link bond = links_of_tile(l.tiles)[s.first() + k];
        bond_vector(threadIdx.x, bond.slot(), strain_of<Form>(), d);
        if (md_real_dot(d, d) < l.cutoff2)
            add_to_virial(d, bond.here(), virial);
    }
}

} // namespace MD_PRECISION
