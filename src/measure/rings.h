/* Counts the shortest-path rings of Franzblau, Phys. Rev. B 44, 4925 (1991): the closed paths of
 * bonds that have no shortcut between any two of their atoms. A path that ends at another periodic
 * image is not closed. */
#ifndef MD_MEASURE_RINGS_H
#define MD_MEASURE_RINGS_H

#include "neighbors/list.h"

enum { MD_MOST_RING_BONDS = 6 };

/* An atom's bonds. If it has more than fit, it is part of no ring. */
typedef struct {
    int count;
    md_neighbor to[MD_MOST_RING_BONDS];
} md_atom_bonds;

/* Adds the number of rings of n atoms to rings[n], for n up to `largest`. The time is linear in the
 * number of atoms. */
md_status md_rings_count(const md_atom_bonds *bonds, int atoms, int largest, double *rings,
                         md_error *error);

#endif
