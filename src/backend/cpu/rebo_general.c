/* The terms of REBO2 and AIREBO that the cpu backend evaluates one at a time. */
#include "backend/cpu/rebo.h"
#include "forces/airebo/sheet.h"
#include "forces/rebo/terms.h"

static __attribute__((noinline)) void add_term(const md_rebo_atoms *atoms, int i,
                                               const md_rebo_neighbor *neighbor, bool close_pair) {
    md_rebo_add_term(atoms, i, *neighbor, close_pair);
}

void md_cpu_rebo_add_bonds(const md_cpu_rebo *self, int first, int end) {
    const md_rebo_atoms *atoms = &self->shared;
    for (int i = first; i < end; i++)
        for (int k = 0; self->taken[i] != 7 && k < atoms->site[i].bonds; k++)
            if (md_rebo_owns_general_bond(atoms, i, k, self->taken[i]))
                add_term(atoms, i, md_rebo_bond(atoms, i, k), false);
}

void md_cpu_airebo_add_near_pairs(const md_cpu_rebo *self, const md_cluster *cluster,
                                  const md_real_bits close_pairs[MD_CLUSTER]) {
    const md_rebo_atoms *atoms = &self->shared;
    for (int l = 0; l < cluster->size; l++) {
        int i = cluster->member[l];
        if (md_airebo_sheet_exclude(atoms, i, (uint32_t)close_pairs[l]))
            continue;
        md_cpu_rebo_entries entries = md_cpu_rebo_entries_of(&cluster->entries[0]);
        for (md_rebo_neighbor neighbor; md_cpu_rebo_next_entry(self, &entries, &neighbor);) {
            for (int c = 0; c < 3; c++)
                neighbor.d[c] -= self->wrapped[i].d[c];
            md_real d[3], r2 = md_fixed_vector(neighbor.d, atoms->strain, d);
            if (r2 > 0 && md_airebo_may_be_near(atoms, r2) && md_airebo_examine(atoms, i, neighbor))
                add_term(atoms, i, &neighbor, true);
        }
    }
}
