/* For rebo.c: takes the positions in fixed point, and finds the bonds.
 *
 * Most pairs in the neighbour list are far from being bonds. The list is therefore pruned to a
 * narrow skin, and pruned again whenever an atom has moved half of that. */
#ifndef MD_BACKEND_CPU_REBO_BONDS_H
#define MD_BACKEND_CPU_REBO_BONDS_H

#include "backend/cpu/rebo.h"

/* In angstrom. It leaves out the second neighbours of graphene. */
static const double PRUNED_SKIN = 0.25;

enum { NO_BOND, PARTIAL_BOND, FULL_BOND };

/* The bits that a search for bonds returns. */
enum { BONDS_CHANGED = 1, TOO_MANY_BONDS = 2 };

static inline int element_of(const md_cpu_atoms *atoms, int i) {
    const md_cpu_rebo *self = atoms->force_state;
    return self->table.common.element[atoms->state.system.species[i]];
}

static inline void read_positions(md_cpu_atoms *atoms, int tile) {
    md_cpu_rebo *self = atoms->force_state;
    const md_matrix rounding = self->cell.rounding;
    const md_real furthest2 = MD_REAL(0.49 * PRUNED_SKIN * 0.49 * PRUNED_SKIN);
    int first = tile * MD_CPU_TILE, count = md_cpu_lanes(atoms, tile), exceeded = 0;
    md_fixed fixed[3][MD_CPU_TILE];
    for (int l = 0; l < count; l++) {
        double r[3];
        md_fixed moved[3];
        md_gather(atoms->state.system.position, first + l, r);
        MD_UNROLL
        for (int c = 0; c < 3; c++) {
            fixed[c][l] = md_fixed_of(r[c], md_dot(rounding.at[c], r));
            moved[c] = fixed[c][l] - self->pruned_position[c][first + l];
        }
        md_real d[3];
        exceeded |= md_fixed_vector(moved, NULL, d) > furthest2;
    }
    md_rebo_neighbor *position = self->position + first;
    for (int l = 0; l < count; l++)
        position[l] = (md_rebo_neighbor){{fixed[0][l], fixed[1][l], fixed[2][l]}, position[l].code};
    if (exceeded)
        __atomic_store_n(&self->must_prune, true, __ATOMIC_RELAXED);
}

/* Returns a candidate as seen from the atom at `origin`, whose row of the list is `row`. */
MD_INLINE md_rebo_neighbor neighbor_of(const md_cpu_rebo *self, const md_rebo_neighbor *origin,
                                       const md_neighbor *row, md_cpu_rebo_candidate candidate) {
    md_cpu_words neighbor, start;
    memcpy(&neighbor, &self->position[candidate.atom], sizeof neighbor);
    memcpy(&start, origin, sizeof start);
    neighbor -= start & (md_cpu_words){~(md_fixed)0, ~(md_fixed)0, ~(md_fixed)0, 0};
    if (__builtin_expect(candidate.shifted, 0)) {
        md_fixed shift[3];
        md_cpu_fixed_shift(&self->cell, row[candidate.place].image, shift);
        neighbor += (md_cpu_words){shift[0], shift[1], shift[2], 0};
    }
    md_rebo_neighbor result;
    memcpy(&result, &neighbor, sizeof result);
    return result;
}

/* A bond of the last step stays a candidate, so that find_bonds sees it end. */
static inline void prune(const md_cpu_atoms *atoms, int tile) {
    const md_cpu_rebo *self = atoms->force_state;
    const md_list *list = &atoms->state.list;
    const md_real range2 = MD_REAL(pow(list->criterion.cutoff + PRUNED_SKIN, 2));
    int first = tile * MD_CPU_TILE;
    md_cpu_rebo_candidate *kept = self->candidate + list->first[first];
    for (int i = first, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        const md_rebo_neighbor origin = self->position[i];
        const md_neighbor *row = list->neighbors + list->first[i];
        const uint8_t *kind = self->bond_kind + list->first[i];
        size_t listed =
            element_of(atoms, i) == MD_REBO_IGNORED ? 0 : list->first[i + 1] - list->first[i];
        int count = 0;
        for (size_t k = 0; k < listed; k++) {
            const int *image = row[k].image;
            md_cpu_rebo_candidate candidate = {row[k].atom, k & INT32_MAX,
                                               (image[0] | image[1] | image[2]) != 0};
            md_rebo_neighbor neighbor = neighbor_of(self, &origin, row, candidate);
            md_real d[3], r2 = md_fixed_vector(neighbor.d, NULL, d);
            if ((r2 < range2 || kind[k] != NO_BOND) &&
                element_of(atoms, candidate.atom) != MD_REBO_IGNORED)
                kept[count++] = candidate;
        }
        kept += self->candidates[i] = count;
        for (int c = 0; c < 3; c++)
            self->pruned_position[c][i] = origin.d[c];
    }
}

static __attribute__((noinline)) int search_bonds(const md_cpu_atoms *atoms, int i,
                                                  const md_cpu_rebo_candidate *candidate) {
    const md_cpu_rebo *self = atoms->force_state;
    const md_list *list = &atoms->state.list;
    const md_rebo_neighbor origin = self->position[i];
    const md_neighbor *row = list->neighbors + list->first[i];
    uint8_t *kinds = self->bond_kind + list->first[i];
    bool changed = false, was_regular = self->shared.regular[i];
    md_rebo_bond_search search = md_rebo_search_begin(&self->shared, i, element_of(atoms, i));
    for (int left = self->candidates[i]; left > 0; left--, candidate++) {
        md_real weight = md_rebo_search_offer(&self->shared, &search,
                                              neighbor_of(self, &origin, row, *candidate));
        if (search.site.bonds > MD_MAX_BONDS)
            return TOO_MANY_BONDS;
        uint8_t kind = weight >= 1 ? FULL_BOND : weight > 0 ? PARTIAL_BOND : NO_BOND;
        changed |= kinds[candidate->place] != kind;
        kinds[candidate->place] = kind;
    }
    md_rebo_search_end(&self->shared, &search);
    changed |= self->shared.regular[i] != was_regular;
    self->changed[i] = changed;
    return changed ? BONDS_CHANGED : 0;
}

/* Sets regular[lane] to whether an atom's first three bonds have the lengths and angles of a
 * regular atom. */
static inline void check_three_bonds(const md_cpu_rebo *self, int first, int count,
                                     md_real_bits *restrict regular) {
    const md_rebo_neighbor *bond[3] = {md_rebo_bond(&self->shared, first, 0),
                                       md_rebo_bond(&self->shared, first, 1),
                                       md_rebo_bond(&self->shared, first, 2)};
    const md_real full2 = self->table.common.range[0].full2;
    for (int l = 0; l < count; l++) {
        md_real d[3][3];
        bool passes = true;
        MD_UNROLL
        for (int k = 0; k < 3; k++)
            passes &= md_fixed_vector(bond[k][l].d, self->strain, d[k]) < full2;
        passes &= md_rebo_angle_is_regular(d[1], d[0]);
        passes &= md_rebo_angle_is_regular(d[2], d[0]);
        regular[l] = passes & md_rebo_angle_is_regular(d[2], d[1]);
    }
}

/* An atom that was regular, and has no candidates but those three bonds, most likely still is. It
 * then needs only their new vectors. */
static inline int find_bonds(const md_cpu_atoms *atoms, int tile) {
    const md_cpu_rebo *self = atoms->force_state;
    const md_rebo_atoms shared = self->shared;
    const md_list *list = &atoms->state.list;
    int first = tile * MD_CPU_TILE, count = md_cpu_lanes(atoms, tile);
    const md_cpu_rebo_candidate *candidate[MD_CPU_TILE],
        *next = self->candidate + list->first[first];
    bool likely[MD_CPU_TILE];
    for (int l = 0, i = first; l < count; l++, i++) {
        self->changed[i] = false;
        candidate[l] = next;
        next += self->candidates[i];
        likely[l] = self->candidates[i] == 3 && shared.regular[i] && !self->all_changed;
        const md_rebo_neighbor origin = self->position[i];
        for (int k = 0; likely[l] && k < 3; k++)
            *md_rebo_bond(&shared, i, k) =
                neighbor_of(self, &origin, list->neighbors + list->first[i], candidate[l][k]);
    }
    md_real_bits regular[MD_CPU_TILE];
    check_three_bonds(self, first, count, regular);
    int found = 0;
    for (int l = 0; l < count; l++)
        if (!likely[l] || !regular[l])
            found |= search_bonds(atoms, first + l, candidate[l]);
    for (int v = 0; v < shared.sums.values; v++)
        memset(md_force_sums_scattered(&shared.sums, v, first), 0,
               (size_t)count * sizeof(long long));
    return found;
}

#endif
