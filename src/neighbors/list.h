/* A full neighbour list on the host: each pair is listed from both of its atoms. Its time and
 * memory are linear in the number of atoms. */
#ifndef MD_NEIGHBORS_LIST_H
#define MD_NEIGHBORS_LIST_H

#include "neighbors/host_bins.h"
#include "neighbors/pair_cutoffs.h"
#include "neighbors/pairs.h"

/* The vector to this neighbour is (position[atom] - position[centre]) + image . cell. */
typedef struct {
    int atom;
    int image[3];
} md_neighbor;

typedef struct {
    md_list_criterion criterion;
    bool adapt;                     /* fit the criterion to the atoms' extent at each build */
    const md_pair_cutoffs *cutoffs; /* if not NULL, narrows the criterion for each kind of pair */
    bool within_layers;             /* leave out the atoms of other layers */
    int threads;
    int64_t builds;

    size_t *first;          /* [atom + 1]: atom i has neighbors[first[i] .. first[i + 1]) */
    md_neighbor *neighbors; /* each atom's row is sorted by atom, then by image */
    size_t capacity;
    double *build_position[3]; /* the positions at the last build */
    md_host_bins host;
} md_list;

/* Makes room for `count` atoms, and builds nothing yet. Destroy the list after a failure too. */
md_status md_list_allocate(md_list *list, int count, bool adapt, int threads, md_error *error);

/* Creates a list of the pairs that are now within `range`, with no skin. Destroy it after a failure
 * too. */
md_status md_list_within(md_list *list, const md_system *system, double range, md_error *error);
void md_list_destroy(md_list *list);

/* Builds the list for the present positions. Set `criterion` before the first build. */
md_status md_list_build(md_list *list, const md_system *system, md_error *error);

/* Whether some atom has moved so far that the list may lack a pair. */
bool md_list_skin_exceeded(const md_list *list, const md_system *system);

/* Estimates the entries that an atom would have in a list, from a sample of the atoms. `list` has
 * only an isotropic criterion, and perhaps `cutoffs` or `within_layers`. */
md_status md_list_mean_length(md_list list, const md_system *system, double *mean, md_error *error);

static inline void md_neighbor_vector(const md_system *system, int centre,
                                      const md_neighbor *neighbor, double d[3]) {
    double shift[3] = {0, 0, 0};
    if (neighbor->image[0] | neighbor->image[1] | neighbor->image[2])
        md_cell_shift(&system->cell, neighbor->image, shift);
    for (int c = 0; c < 3; c++)
        d[c] = (system->position[c][neighbor->atom] - system->position[c][centre]) + shift[c];
}

/* Copies out every listed pair with its present vector, for tests. */
md_status md_list_pairs(const md_list *list, const md_system *system, md_pairs *pairs,
                        md_error *error);

#endif
