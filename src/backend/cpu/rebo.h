/* What rebo.c, airebo.h and rebo_general.c share. They take the passes of forces/rebo/bonds.h. */
#ifndef MD_BACKEND_CPU_REBO_H
#define MD_BACKEND_CPU_REBO_H

#include "backend/cpu/copy.h"
#include "forces/rebo/bonds.h"
#include "neighbors/clusters.h"

typedef struct {
    md_rebo_table table;
    md_rebo_atoms shared;
    md_real strain[9];
    size_t bond_rows; /* that shared.bond has room for */

    /* The cell vectors are rounded to fixed point. Positions x are moved by `rounding` x, which is
     * the same tiny strain, so an atom may be any number of cells from its neighbours. */
    md_fixed cell[3][3];
    md_matrix rounding;
    md_rebo_neighbor *position; /* [atom] as seen from the origin */
    uint8_t *taken;             /* [atom] a bit for each bond that took the three-bond path */

    /* For AIREBO. */
    md_cluster_list clusters;
    md_rebo_neighbor *wrapped; /* [atom] `position`, moved into the cell as the clusters have it */
    md_cell build_cell;
    double build_centre[3], minimum_stretch;
} md_cpu_rebo;

/* Sets shift = image . cell. */
MD_INLINE void md_cpu_rebo_shift(const md_cpu_rebo *self, const int image[3], md_fixed shift[3]) {
    for (int c = 0; c < 3; c++)
        shift[c] = (md_fixed)image[0] * self->cell[0][c] + (md_fixed)image[1] * self->cell[1][c] +
                   (md_fixed)image[2] * self->cell[2][c];
}

/* An iterator over a cluster's entries. It starts as {word, end}. */
typedef struct {
    const int *word, *end;
    md_fixed shift[3];
} md_cpu_rebo_entries;

MD_INLINE md_cpu_rebo_entries md_cpu_rebo_entries_of(const md_cluster_entries *entries) {
    return (md_cpu_rebo_entries){
        entries->word, entries->length ? entries->word + entries->length : entries->word, {0}};
}

/* Sets *entry to the next one, as seen from the origin. Returns false at the end. */
MD_INLINE bool md_cpu_rebo_next_entry(const md_cpu_rebo *self, md_cpu_rebo_entries *entries,
                                      md_rebo_neighbor *entry) {
    if (entries->word == entries->end)
        return false;
    if (*entries->word == MD_NEW_IMAGE) {
        md_cpu_rebo_shift(self, entries->word + 1, entries->shift);
        entries->word += 4;
    }
    const md_rebo_neighbor *atom = &self->wrapped[*entries->word++];
    for (int c = 0; c < 3; c++)
        entry->d[c] = atom->d[c] + entries->shift[c];
    entry->code = atom->code;
    return true;
}

/* ---- rebo_general.c, which is scalar code ---- */

#define md_cpu_rebo_add_bonds MD_CPU_NAME_IN(MD_CPU_SCALAR_COPY, rebo_add_bonds)
#define md_cpu_airebo_add_near_pairs MD_CPU_NAME_IN(MD_CPU_SCALAR_COPY, airebo_add_near_pairs)

/* Evaluates the bonds of atoms `first` to `end` that the three-bond path left. */
void md_cpu_rebo_add_bonds(const md_cpu_rebo *self, int first, int end);

/* Evaluates the near pairs of a cluster's members, who have these counts of close pairs. */
void md_cpu_airebo_add_near_pairs(const md_cpu_rebo *self, const md_cluster *cluster,
                                  const md_real_bits close_pairs[MD_CLUSTER]);

#endif
