/* For tersoff.c: the scalar code for an atom that the three-bond path cannot take. It looks at all
 * of the atom's listed neighbours, and uses the four-bond path or the general path. */
#ifndef MD_BACKEND_CPU_TERSOFF_GENERAL_H
#define MD_BACKEND_CPU_TERSOFF_GENERAL_H

#include "backend/cpu/copy.h"
#include "backend/cpu/simd_list.h"
#include "forces/tersoff/general.h"
#include "forces/tersoff/unrolled.h"

typedef struct {
    md_tersoff_table table;
    md_real cutoff2;
    md_cpu_simd_list simd;
    md_real *gradient; /* at the indices that simd_list.h gives */
    size_t gradient_capacity;
    uint32_t *quantised; /* [atom] */
    uint32_t *kind;      /* [atom] a bit for each bond of the nearest three, and GENERAL_PATH */
} tersoff;

MD_INLINE tersoff *tersoff_of(const md_cpu_atoms *atoms) {
    return atoms->force_state;
}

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
    return tersoff_of(atoms)->gradient + index + (ptrdiff_t)c * MD_CPU_TILE;
}

/* Sets d for an entry of the list, and says whether it is within the cutoff. */
MD_INLINE bool measure_entry(const md_cpu_atoms *atoms, int i, size_t entry, md_real d[3]) {
    md_cpu_vector_to(atoms, i, &atoms->state.list.neighbors[entry], d);
    return md_real_dot(d, d) < tersoff_of(atoms)->cutoff2;
}

/* Returns false if the atom has over MD_MAX_BONDS. */
static inline bool find_bonds(md_cpu_atoms *atoms, int i, struct md_general_source *found) {
    const md_list *list = &atoms->state.list;
    found->count = 0;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        md_real d[3];
        md_cpu_entry *stored = &tersoff_of(atoms)->simd.entries[entry];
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
    const md_tersoff_table *table = &tersoff_of(atoms)->table;
    for (int j = found->count; j < MD_UNROLLED_BONDS; j++) {
        found->species[j] = 0;
        found->d[j][0] = found->d[j][1] = found->d[j][2] = 0;
    }
    md_unrolled_look_up(unrolled, table, centre, found->species, MD_UNROLLED_BONDS);
    memcpy(unrolled->d, found->d, sizeof unrolled->d);
    bool unswitched = true;
    for (int j = 0; j < MD_UNROLLED_BONDS; j++)
        unswitched &=
            md_unrolled_classify(unrolled, j, j < found->count, tersoff_of(atoms)->cutoff2);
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
        md_general_atom general = {
            &found, &tersoff_of(atoms)->table, centre, found.count, by_length, by_zeta};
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
    const md_cpu_entry *first = &tersoff_of(atoms)->simd.entries[atoms->state.list.first[i]];
    const md_cpu_entry *end = &tersoff_of(atoms)->simd.entries[atoms->state.list.first[i + 1]];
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
                        (double)d[a] *
                        *gradient_at(atoms, tersoff_of(atoms)->simd.entries[entry].back, b);
    }
}

#endif
