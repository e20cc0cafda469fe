// The stencil's second pass, for the central atoms that the three-bond path got wrong. The whole
// tile waits for it, and in a persistent kernel so do all other tiles. So four lanes share each
// such atom, with a bond each. An atom that the four-bond path cannot take either is left to its
// own thread, on the general path.
#pragma once

#include "bond_forces.cuh"
#include "forces/tersoff/general.h"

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

// Bit k says whether entry k of the atom's inner list is within the cutoff.
using bond_set = unsigned long long;
static_assert(MD_MAX_BONDS <= 64, "a bond_set has 64 bits");

__device__ inline inner_entry take_first(const inner_entry *inner, bond_set &bonds) {
    inner_entry first = inner[__ffsll(bonds) - 1];
    bonds &= bonds - 1;
    return first;
}

__device__ inline void store_for_other_end(inner_entry bond, const md_real gradient[3]) {
    if (bond.there() != NO_INDEX)
        store_partial_force(bond.there(), gradient);
}

__device__ inline void gather_bonds(const inner_entry *inner, bond_set bonds, atom_result &result) {
    while (bonds)
        subtract_partial_force(take_first(inner, bonds).here(), result);
}

// ---- The general path ----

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
        store_for_other_end(take_first(inner, bonds), gradient);
        for (int c = 0; c < 3; c++)
            result.force[c] += gradient[c];
    }
    return result;
}

// ---- The four-bond path ----
// A whole warp calls each of these functions. A team is the four lanes that share an atom.

constexpr int TEAM = MD_UNROLLED_BONDS, TEAMS = 32 / TEAM;

__device__ inline int rank_in_team() {
    return threadIdx.x % TEAM;
}

__device__ inline unsigned votes_of_team(bool vote) {
    return __ballot_sync(~0U, vote) >> (lane() - rank_in_team()) & ((1 << TEAM) - 1);
}

// A lane counts its own bond as bond 0, and the others from 1, in their order. Its sums over the
// other bonds then have the bits of md_unrolled_energy.
template <typename T> __device__ inline T from_bond(T value, int k) {
    return __shfl_sync(~0U, value, k - (k <= rank_in_team()), TEAM);
}

// Returns bit number n of those that are set, counted from the lowest, or 0.
template <int Most, typename Bits> __device__ inline Bits nth_bit(Bits bits, int n) {
#pragma unroll
    for (int k = 0; k < Most - 1; k++)
        bits &= bits - (k < n);
    return bits & -bits;
}

template <unsigned Form>
__device__ inline bond_set find_bonds(const launch &l, int centre, const inner_entry *inner,
                                      int count) {
    bond_set bonds = 0;
#pragma unroll 1
    for (int first = 0; __any_sync(~0U, first < count); first += TEAM) {
        int k = first + rank_in_team();
        bonds |= bond_set(votes_of_team(k < count && is_bond<Form>(l, centre, inner[k].slot())))
                 << first;
    }
    return bonds;
}

struct bond_result {
    bool valid; // the same for the whole team
    md_real cut, energy, gradient[3];
};

template <unsigned Form>
__device__ inline bond_result evaluate_bond(const launch &l, int centre, const inner_entry *inner,
                                            bond_set bonds) {
    bond_set mine = nth_bit<TEAM>(bonds, rank_in_team());
    inner_entry entry = mine ? inner[__ffsll(mine) - 1] : inner_entry::to(0, NO_INDEX, NO_INDEX);
    int species[TEAM];
#pragma unroll
    for (int k = 0; k < TEAM && Form & MULTI_ELEMENT; k++)
        species[k] = k == 0 ? shared().species[entry.slot()] : from_bond(species[0], k);
    md_unrolled unrolled;
    find_coefficients<Form>(l, centre, species, TEAM, unrolled);
    bond_vector(centre, entry.slot(), strain_of<Form>(), unrolled.d[0]);
    bool switched = votes_of_team(!md_unrolled_classify(&unrolled, 0, mine != 0, l.cutoff2));
    bool valid = __popcll(bonds) <= TEAM && (!switched || l.unrolled_takes_any_length);
    if (!__any_sync(~0U, valid))
        return {};

    md_unrolled_geometry s;
    md_unrolled_measure_bond(&unrolled, true, 0, &s);
#pragma unroll
    for (int k = 1; k < TEAM; k++) {
        s.cut[k].value = from_bond(s.cut[0].value, k);
        for (int c = 0; c < 3; c++)
            s.unit[k][c] = from_bond(s.unit[0][c], k);
    }
    md_unrolled_measure_angles(&unrolled, TEAM, &s);
    md_bond_energy_derivatives bond[TEAM] = {md_unrolled_bond(&unrolled, &s, TEAM, true, 0)};
#pragma unroll
    for (int k = 1; k < TEAM; k++)
        bond[k].by_zeta = from_bond(bond[0].by_zeta, k);
    bond_result result = {valid, s.cut[0].value, bond[0].energy};
    md_unrolled_gradient(&s, bond, TEAM, true, 0, result.gradient);
    if (valid)
        store_for_other_end(entry, result.gradient);
    return result;
}

__device__ inline atom_result sum_bonds_of_team(const bond_result &bond, int team) {
    atom_result sum = {};
#pragma unroll
    for (int k = 0; k < TEAM; k++) {
        auto of_bond = [&](md_real value) { return __shfl_sync(~0U, value, TEAM * team + k); };
        sum.energy = md_fma(of_bond(bond.cut), of_bond(bond.energy), sum.energy);
        for (int c = 0; c < 3; c++)
            sum.force[c] += of_bond(bond.gradient[c]);
    }
    return sum;
}

// Replaces the result of each lane whose atom is `irregular`, and returns that atom's bonds.
template <unsigned Form>
__device__ inline bond_set evaluate_irregular(const launch &l, central_atom central, bool irregular,
                                              atom_result &result) {
    const inner_entry *lists = inner_list_of_tile(l.tiles);
    bond_set bonds = 0;
    bool general = false;
#pragma unroll 1
    for (unsigned waiting; (waiting = __ballot_sync(~0U, irregular));) {
        int owner = __ffs(nth_bit<TEAMS>(waiting, lane() / TEAM)) - 1;
        central_atom taken = {__shfl_sync(~0U, central.bits, max(owner, 0))};
        taken.bits = owner < 0 ? 0 : taken.bits; // a team with no atom has no bonds
        int centre = owner < 0 ? 0 : threadIdx.x - lane() + owner;
        bond_set found = find_bonds<Form>(l, centre, lists + taken.first(), taken.count());
        bond_result bond = evaluate_bond<Form>(l, centre, lists + taken.first(), found);

        int ahead = __popc(waiting & ((1U << lane()) - 1)), team = ahead % TEAMS;
        atom_result sum = sum_bonds_of_team(bond, team);
        found = __shfl_sync(~0U, found, TEAM * team);
        bool valid = __shfl_sync(~0U, bond.valid, TEAM * team);
        if (irregular && ahead < TEAMS) {
            result = sum;
            bonds = found;
            general = !valid;
            irregular = false;
        }
    }
    if (general)
        result = evaluate_any_bonds<Form>(l, lists + central.first(), bonds);
    return bonds;
}

} // namespace MD_PRECISION
