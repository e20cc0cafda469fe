/* The arithmetic of the cpu backend. sites.c is compiled for each precision and instruction set. */
#ifndef MD_BACKEND_CPU_SITES_H
#define MD_BACKEND_CPU_SITES_H

#include "model/tersoff.h"
#include "neighbors/list.h"

enum { MD_CPU_TILE = 128 }; /* consecutive atoms */

typedef struct {
    int atom;
    int entry;          /* its place among the centre's listed neighbours */
    double gradient[3]; /* dU_i / dr_ij */
} md_cpu_bond;

/* The bonds of the present step. */
typedef struct {
    int depth;
    int *count;        /* [atom] */
    md_cpu_bond *bond; /* [atom][depth] */
} md_cpu_bonds;

typedef struct {
    const md_system *system;
    const md_list *list;
    const void *table;
    md_cpu_bonds bonds; /* out */
    double *energy;     /* out */
} md_cpu_sites;

typedef struct {
    size_t table_bytes;
    void (*fill_table)(void *table, const md_tersoff *potential);

    /* Finds the bonds of atoms [first, end), at most a tile, with their energies and gradients.
     * Returns the most bonds that one has; if that is over the depth, the results are void. */
    int (*evaluate)(const md_cpu_sites *sites, int first, int end);
} md_cpu_kernel;

/* The widest kernel that this processor runs, or the one that *simd names. Sets *simd to the
 * choice. NULL if the processor lacks what was asked for. */
const md_cpu_kernel *md_cpu_kernel_choose(int precision, int *simd);

#endif
