/* A neighbour list for a long range, which clusters of nearby atoms share. A cluster lists every
 * atom that is a neighbour of any of its members, the members too. Each entry is then read once for
 * all members, one to a SIMD lane, and the list takes a fraction of the memory.
 *
 * Entries are in no fixed order, so sums over them must be of integers. A list `between_layers` is
 * different: a cluster's members are of one layer, it lists only the atoms of other layers, and its
 * inner entries are sorted by atom and then by image. */
#ifndef MD_NEIGHBORS_CLUSTERS_H
#define MD_NEIGHBORS_CLUSTERS_H

#include "neighbors/host_bins.h"

enum { MD_CLUSTER = 16 };

/* A sequence of atoms, which are taken as wrapped into the cell by host.image_flags. The word
 * MD_NEW_IMAGE and three more give the image of the atoms that follow. It starts as (0, 0, 0). */
enum { MD_NEW_IMAGE = -1 };

typedef struct {
    int *word;
    size_t length, capacity; /* in words */
    size_t count;            /* of atoms */
} md_cluster_entries;

typedef struct {
    int size;
    int member[MD_CLUSTER];        /* padded with the first, which is the nearest to the middle */
    double radius;                 /* about the first member */
    md_cluster_entries entries[2]; /* those that may come within inner_cutoff, and the rest */

    /* For the list's user: a word for each inner entry, and the bitwise or of those words. */
    uint32_t *mark, all_marks;
    size_t mark_capacity;
} md_cluster;

typedef struct {
    md_list_criterion criterion;
    double inner_cutoff;
    unsigned species; /* a bit for each species that the list holds */
    bool between_layers;
    int64_t builds;

    size_t count, capacity;
    md_cluster *cluster;
    int *order;                /* [atom] for the build */
    double *build_position[3]; /* the positions at the last build */
    md_host_bins host;
} md_cluster_list;

/* Makes room for `count` atoms, and builds nothing yet. Destroy the list after a failure too. */
md_status md_cluster_list_allocate(md_cluster_list *list, int count, unsigned species,
                                   md_error *error);
void md_cluster_list_destroy(md_cluster_list *list);

/* Builds the list for the present positions. Set `criterion` and `inner_cutoff` first. */
md_status md_cluster_list_build(md_cluster_list *list, const md_system *system, int threads,
                                md_error *error);

#endif
