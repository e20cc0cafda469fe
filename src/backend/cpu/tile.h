/* What the cpu backend does to one tile, whichever bonded force runs. */
#ifndef MD_BACKEND_CPU_TILE_H
#define MD_BACKEND_CPU_TILE_H

#include "backend/cpu/atoms.h"

/* The bits that an operation on a tile can return. */
enum { MD_CPU_SKIN_EXCEEDED = 1, MD_CPU_BLEW_UP = 2 };

/* There is a kernel for each instruction set and precision. */
typedef struct {
    const md_cpu_force *force[MD_BONDED_FORCE_COUNT];
    const md_cpu_interlayer *interlayer;

    size_t pair_table_bytes;
    void (*fill_pair_table)(void *table, const md_pair_terms *terms);

    /* Sets `added`, and adds to the bonded force's energies. */
    void (*evaluate_pair_forces)(md_cpu_atoms *atoms, int tile);

    /* Gathers the accelerations, and kicks by half a timestep. */
    void (*accelerate)(md_cpu_atoms *atoms, int tile, double timestep);

    /* Kicks by half a timestep, and drifts by a whole one. */
    int (*move)(md_cpu_atoms *atoms, int tile, double timestep);

    /* Only moves each atom, by move[c][lane]. */
    int (*displace)(md_cpu_atoms *atoms, int tile, double move[3][MD_CPU_TILE]);

    /* The interlayer force's virial counts with this weight. */
    void (*gather_virials)(md_cpu_atoms *atoms, int tile, int weight);

    /* Completes the true energies and virials, and returns the tile's part of the totals. */
    md_totals (*observe)(md_cpu_atoms *atoms, int tile);
} md_cpu_kernel;

/* The widest kernel that this processor runs, or the one that *simd names. Sets *simd to the
 * choice. NULL if the processor lacks what was asked for. */
const md_cpu_kernel *md_cpu_kernel_choose(int precision, int *simd);

#endif
