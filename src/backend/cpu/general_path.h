/* For tile.c: the scalar code for an atom that the three-bond path cannot take. It looks at all of
 * the atom's listed neighbours, and uses the four-bond path or the general path. */
#ifndef MD_BACKEND_CPU_GENERAL_PATH_H
#define MD_BACKEND_CPU_GENERAL_PATH_H

#include "backend/cpu/tile.h"
#include "forces/tersoff/general.h"
#include "forces/tersoff/unrolled.h"

/* One atom's bonds. */
struct md_general_source {
    int count;
    int index[MD_MAX_BONDS], species[MD_MAX_BONDS];
    md_real d[MD_MAX_BONDS][3];
};

MD_INLINE int md_general_bond(const struct md_general_source *source, int j, md_real d[3]) {
    memcpy(d, source->d[j], sizeof source->d[j]);
    return source->species[j];
}

MD_INLINE md_real *gradient_at(const md_cpu_atoms *atoms, int index, int c) {
    return (md_real *)atoms->gradient + index + (ptrdiff_t)c * MD_CPU_TILE;
}

MD_INLINE md_real cutoff2_of(const md_cpu_atoms *atoms) {
    return MD_REAL(atoms->cutoff * atoms->cutoff);
}

MD_INLINE void strain_of(const md_cpu_atoms *atoms, md_real strain[9]) {
    for (int k = 0; k < 9; k++)
        strain[k] = MD_REAL(atoms->strain.at[k / 3][k % 3]);
}

/* Sets d to the true vector from atom i to a neighbour, rounded as the SIMD path rounds it. */
MD_INLINE void vector_to(const md_cpu_atoms *atoms, int i, const md_neighbor *neighbor,
                         md_real d[3]) {
    double exact[3];
    md_neighbor_vector(&atoms->state.system, i, neighbor, exact);
    for (int c = 0; c < 3; c++)
        d[c] = MD_REAL(exact[c]);
    if (atoms->deformed) {
        md_real strain[9];
        strain_of(atoms, strain);
        md_deform(strain, d);
    }
}

/* Sets d for an entry of the list, and says whether it is within the cutoff. */
MD_INLINE bool measure_entry(const md_cpu_atoms *atoms, int i, size_t entry, md_real d[3]) {
    vector_to(atoms, i, &atoms->state.list.neighbors[entry], d);
    return md_real_dot(d, d) < cutoff2_of(atoms);
}

/* Returns false if the atom has over MD_MAX_BONDS. */
static inline bool find_bonds(md_cpu_atoms *atoms, int i, struct md_general_source *found) {
    const md_list *list = &atoms->state.list;
    found->count = 0;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        md_real d[3];
        md_cpu_entry *stored = &atoms->simd.entries[entry];
        stored->is_bond = measure_entry(atoms, i, entry, d);
        if (!stored->is_bond)
            continue;
        if (found->count == MD_MAX_BONDS)
            return false;
        memcpy(found->d[found->count], d, sizeof d);
        found->species[found->count] = atoms->state.system.species[list->neighbors[entry].atom];
        found->index[found->count++] = stored->index;
    }
    return true;
}

/* Fills `unrolled`, and returns whether the four-bond path can take these bonds. */
static inline bool load_unrolled(const md_cpu_atoms *atoms, int centre,
                                 struct md_general_source *found, md_unrolled *unrolled) {
    const md_tersoff_table *table = atoms->table;
    for (int j = found->count; j < MD_UNROLLED_BONDS; j++) {
        found->species[j] = 0;
        found->d[j][0] = found->d[j][1] = found->d[j][2] = 0;
    }
    md_unrolled_look_up(unrolled, table, centre, found->species, MD_UNROLLED_BONDS);
    memcpy(unrolled->d, found->d, sizeof unrolled->d);
    bool unswitched = true;
    for (int j = 0; j < MD_UNROLLED_BONDS; j++)
        unswitched &= md_unrolled_classify(unrolled, j, j < found->count, cutoff2_of(atoms));
    return found->count <= MD_UNROLLED_BONDS && (unswitched || table->unrolled_takes_any_length);
}

/* Returns false if the atom has too many bonds. */
static inline bool evaluate_general_path(md_cpu_atoms *atoms, int i) {
    struct md_general_source found;
    if (!find_bonds(atoms, i, &found))
        return false;
    int centre = atoms->state.system.species[i];
    md_real gradient[MD_MAX_BONDS][3];
    md_unrolled unrolled;
    if (load_unrolled(atoms, centre, &found, &unrolled)) {
        atoms->state.energy[i] = md_unrolled_energy(&unrolled, MD_UNROLLED_BONDS, true, gradient);
    } else {
        md_real by_length[MD_MAX_BONDS], by_zeta[MD_MAX_BONDS];
        md_general_atom general = {&found, atoms->table, centre, found.count, by_length, by_zeta};
        atoms->state.energy[i] = md_general_energy(&general);
        for (int j = 0; j < found.count; j++)
            md_general_gradient(&general, j, gradient[j]);
    }
    for (int j = 0; j < found.count; j++)
        for (int c = 0; c < 3; c++)
            *gradient_at(atoms, found.index[j], c) = gradient[j][c];
    return true;
}

/* Component c of F_i = sum_j dU_i/dr_ij - sum_j dU_j/dr_ji, summed in the SIMD path's order. */
static inline md_real gather_general_path(const md_cpu_atoms *atoms, int i, int c) {
    const md_cpu_entry *first = &atoms->simd.entries[atoms->state.list.first[i]];
    const md_cpu_entry *end = &atoms->simd.entries[atoms->state.list.first[i + 1]];
    md_real force = 0;
    for (const md_cpu_entry *stored = first; stored < end; stored++)
        force += stored->is_bond ? *gradient_at(atoms, stored->index, c) : 0;
    for (const md_cpu_entry *stored = first; stored < end; stored++)
        force -= stored->is_bond ? *gradient_at(atoms, stored->back, c) : 0;
    return force;
}

/* W_i = sum_j r_ij (x) dU_j/dr_ji, for any atom. */
static inline void gather_virial(const md_cpu_atoms *atoms, int i, double virial[3][3]) {
    memset(virial, 0, sizeof(double[3][3]));
    for (size_t entry = atoms->state.list.first[i]; entry < atoms->state.list.first[i + 1];
         entry++) {
        md_real d[3];
        if (measure_entry(atoms, i, entry, d))
            for (int a = 0; a < 3; a++)
                for (int b = 0; b < 3; b++)
                    virial[a][b] +=
                        (double)d[a] * *gradient_at(atoms, atoms->simd.entries[entry].back, b);
    }
}

#endif
