/* What the cpu backend does to one tile. tile.c is compiled for each precision and instruction set.
 * Tiles may run side by side, as long as all of them end one operation before any starts another
 * that reads what it wrote: `evaluate` reads positions, and the rest read gradients. */
#ifndef MD_BACKEND_CPU_TILE_H
#define MD_BACKEND_CPU_TILE_H

#include "backend/cpu/simd_list.h"
#include "backend/host_state.h"

typedef struct {
    md_host_state state; /* positions, and so the lists, are in the reference cell */
    md_cpu_simd_list simd;
    void *table, *pair_table;
    double (*added)[MD_ADDED_VALUES]; /* [atom] from the pair forces, or NULL if there are none */
    void *gradient;                   /* md_real, at the indices that simd_list.h gives */
    uint32_t *quantised;              /* [atom] */
    uint32_t *kind;       /* [atom] a bit for each bond of the nearest three, and GENERAL_PATH */
    double *inverse_mass; /* [atom] acceleration per force */
    double centre_displacement[3]; /* of the centre of mass since the list was built */
    double cutoff;
    bool deformed;
    md_matrix strain; /* F less the identity, at the last evaluation */
} md_cpu_atoms;

static inline int md_cpu_lanes(const md_cpu_atoms *atoms, int tile) {
    int left = atoms->state.system.count - tile * MD_CPU_TILE;
    return left < MD_CPU_TILE ? left : MD_CPU_TILE;
}

/* The bits that an operation on a tile can return. */
enum { MD_CPU_SKIN_EXCEEDED = 1, MD_CPU_BLEW_UP = 2, MD_CPU_NEIGHBOR_OVERFLOW = 4 };

typedef struct {
    size_t real_bytes, table_bytes, pair_table_bytes;
    void (*fill_table)(void *table, const md_bonded *bonded);
    void (*fill_pair_table)(void *table, const md_pair_terms *terms);

    /* Computes the atoms' energies, the gradients of their bonds, and the pair forces. */
    int (*evaluate)(md_cpu_atoms *atoms, int tile);

    /* Gathers the accelerations, and kicks by half a timestep. */
    void (*accelerate)(md_cpu_atoms *atoms, int tile, double timestep);

    /* Kicks by half a timestep, and drifts by a whole one. */
    int (*move)(md_cpu_atoms *atoms, int tile, double timestep);

    /* Only moves each atom, by move[c][lane]. */
    int (*displace)(md_cpu_atoms *atoms, int tile, double move[3][MD_CPU_TILE]);

    void (*gather_virials)(md_cpu_atoms *atoms, int tile);

    /* Gathers the virials, and returns the tile's part of the totals. */
    md_totals (*observe)(md_cpu_atoms *atoms, int tile);
} md_cpu_kernel;

/* The widest kernel that this processor runs, or the one that *simd names. Sets *simd to the
 * choice. NULL if the processor lacks what was asked for. */
const md_cpu_kernel *md_cpu_kernel_choose(int precision, int *simd);

#endif
