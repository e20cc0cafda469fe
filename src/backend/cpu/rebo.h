/* What the cpu backend's files for REBO2 and AIREBO share. */
#ifndef MD_BACKEND_CPU_REBO_H
#define MD_BACKEND_CPU_REBO_H

#include "backend/cpu/copy.h"
#include "backend/cpu/fixed_cell.h"
#include "forces/rebo/bonds.h"
#include "neighbors/clusters.h"

/* An entry of the neighbour list that may soon be a bond. */
typedef struct {
    int atom;
    uint32_t place : 31; /* in its row of the list */
    bool shifted : 1;    /* whether its image is another than (0, 0, 0) */
} md_cpu_rebo_candidate;

/* How an atom last took the three-bond path. */
typedef struct {
    uint8_t taken;   /* a bit for each bond that took it */
    uint8_t back[3]; /* which bond of each neighbour leads back, if all three took it */
} md_cpu_rebo_path;

typedef struct {
    md_rebo_table table;
    md_rebo_atoms shared;

    /* A deformed cell always comes with virials. Loops for steps with virials always apply this
     * strain, since zeros change no bit. */
    md_real strain[9];

    size_t bond_rows; /* that shared.bond has room for */

    md_cpu_fixed_cell cell;
    md_rebo_neighbor *position; /* [atom] as seen from the origin */
    md_cpu_rebo_path *path;     /* [atom] */

    /* The pruned list of rebo_bonds.h. A tile's candidates start where its rows of the list do. */
    md_cpu_rebo_candidate *candidate;
    size_t candidate_capacity;
    int *candidates;              /* [atom] how many it has */
    md_fixed *pruned_position[3]; /* [atom] when the list was last pruned */
    bool must_prune;

    /* Whether each entry of the list has no weight, some, or the full weight. `changed` tells
     * whether that is new for one of an atom's entries, or the atom has become or ceased to be
     * regular. */
    uint8_t *bond_kind;
    size_t bond_kind_capacity;
    uint8_t *changed;
    bool any_changed, all_changed; /* the second is for new lists */

    /* For AIREBO. */
    md_cluster_list clusters;
    md_rebo_neighbor *wrapped; /* [atom] `position`, moved into the cell as the clusters have it */
    double build_centre[3];
    double minimum_stretch; /* for which the clusters were built, or 0 if they must be again */
} md_cpu_rebo;

/* An md_rebo_neighbor as one SIMD vector. */
typedef md_fixed md_cpu_words __attribute__((vector_size(sizeof(md_rebo_neighbor))));

/* Reads a cluster's entries in turn. It starts with only `entries` set. */
typedef struct {
    const md_cluster_entries *entries;
    size_t word;
    md_fixed shift[4]; /* the last is 0 */
} md_cpu_entry_reader;

/* Reads up to `most` entries, as seen from the origin, and returns their number. */
MD_INLINE int md_cpu_read_entries(const md_cpu_rebo *self, md_cpu_entry_reader *restrict reader,
                                  int most, md_rebo_neighbor *restrict entry) {
    const int *word = reader->entries->word;
    const md_rebo_neighbor *wrapped = self->wrapped;
    int count = 0;
    for (size_t length = reader->entries->length; count < most && reader->word < length; count++) {
        if (word[reader->word] == MD_NEW_IMAGE) {
            md_cpu_fixed_shift(&self->cell, &word[reader->word + 1], reader->shift);
            reader->word += 4;
        }
        md_cpu_words sum, shift;
        memcpy(&sum, &wrapped[word[reader->word++]], sizeof sum);
        memcpy(&shift, reader->shift, sizeof shift);
        sum += shift;
        memcpy(&entry[count], &sum, sizeof sum);
    }
    return count;
}

/* In a cluster's marks, bit l says that the entry is member l itself, or that up to three bonds of
 * full weight join it to that member. Bit MD_CPU_PARTLY_JOINED + l is for any other such path. */
enum { MD_CPU_PARTLY_JOINED = MD_CLUSTER };

/* ---- rebo_general.c, which needs no wide vectors ---- */

#define md_cpu_rebo_add_bonds MD_CPU_NAME_IN(MD_CPU_SCALAR_COPY, rebo_add_bonds)
#define md_cpu_airebo_mark_paths MD_CPU_NAME_IN(MD_CPU_SCALAR_COPY, airebo_mark_paths)
#define md_cpu_airebo_add_near_pairs MD_CPU_NAME_IN(MD_CPU_SCALAR_COPY, airebo_add_near_pairs)

/* Evaluates the bonds of atoms `first` to `end` that the three-bond path left. */
void md_cpu_rebo_add_bonds(const md_cpu_rebo *self, int first, int end);

/* Sets a cluster's marks for the present bonds. */
void md_cpu_airebo_mark_paths(const md_cpu_rebo *self, md_cluster *cluster);

/* Evaluates the close pairs of a cluster's members, and those that are partly joined. */
void md_cpu_airebo_add_near_pairs(const md_cpu_rebo *self, const md_cluster *cluster);

#endif
