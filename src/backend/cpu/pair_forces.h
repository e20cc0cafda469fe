/* For tile.c: the pair forces on a tile's atoms. Each atom sums over its own row of a full list,
 * in order of neighbour and image, so neither the threads nor the list's age change a bit. */
#ifndef MD_BACKEND_CPU_PAIR_FORCES_H
#define MD_BACKEND_CPU_PAIR_FORCES_H

#include "backend/cpu/general_path.h"
#include "forces/pair_table.h"

static inline void fill_pair_table(void *table, const md_pair_terms *terms) {
    md_pair_table_fill(table, terms);
}

static inline void evaluate_pair_forces(md_cpu_atoms *atoms, int tile) {
    const md_system *system = &atoms->state.system;
    const md_list *list = &atoms->state.pair_list;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        double sum[MD_ADDED_VALUES] = {0};
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            int j = list->neighbors[entry].atom;
            md_real d[3], value[MD_ADDED_VALUES];
            vector_to(atoms, i, &list->neighbors[entry], d);
            if (md_pair_evaluate(atoms->pair_table, system->species[i], system->species[j],
                                 system->layer[i] == system->layer[j], d, value))
                for (int k = 0; k < MD_ADDED_VALUES; k++)
                    sum[k] += value[k];
        }
        memcpy(atoms->added[i], sum, sizeof sum);
        atoms->state.energy[i] += sum[MD_ADDED_ENERGY];
    }
}

#endif
