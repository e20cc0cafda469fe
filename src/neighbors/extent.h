/* The extent of the atoms, estimated from a sample of them. It guides choices that affect only the
 * speed: where to cut a periodic axis, which way a sheet faces, and how to divide it into tiles. */
#ifndef MD_NEIGHBORS_EXTENT_H
#define MD_NEIGHBORS_EXTENT_H

#include "model/cell.h"

enum { MD_EXTENT_SAMPLES = 256 };

typedef struct {
    md_cell cell;
    md_axes axes;
    double start[3];  /* coordinate of the cut, in the widest gap; on an open axis, of the first
                         atoms */
    double length[3]; /* angstrom that the atoms fill, a few outliers aside */
    double gap[3];    /* angstrom of vacuum; infinite on an open axis */
} md_extent;

/* Returns the atom to take as sample k. Steps of the golden ratio match no lattice's period. */
MD_INLINE int md_extent_sample_atom(int k, int count) {
    return (int)(((uint64_t)((uint32_t)k * 0x9E3779B9U) * (uint64_t)count) >> 32);
}

/* `samples` is [MD_EXTENT_SAMPLES][3]. */
md_extent md_extent_measure(const md_cell *cell, const double *samples);

#endif
