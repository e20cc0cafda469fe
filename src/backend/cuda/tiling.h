/* How to divide the atoms into compact tiles of equal counts: sort along the longest axis and
 * cut into slabs, then sort each slab along the next axis, and so on. */
#ifndef MD_BACKEND_CUDA_TILING_H
#define MD_BACKEND_CUDA_TILING_H

#include "gpu.h"

/* The number of central atoms in a sheet's tile with this many local atoms, and the inverse. */
int md_tiling_central_atoms(int locals);
int md_tiling_locals(int central_atoms);

/* Fills in up to three passes, and returns how many. */
int md_tiling_passes(const md_extent *extent, int tiles, md_gpu_sort_pass passes[3]);

int md_tiling_key_bits(const md_gpu_sort_pass *pass);

enum { MD_TILING_PASSES = 4 };

/* Adds to the `count` passes for a sheet two more, which put the atoms along each edge of a tile
 * next to each other in memory. A halo then lies in few cache lines. Returns the new count. */
int md_tiling_edge_passes(const md_extent *extent, const md_gpu_tiles *tiles,
                          md_gpu_sort_pass passes[MD_TILING_PASSES], int count);

#endif
