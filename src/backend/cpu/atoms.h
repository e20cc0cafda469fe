/* The atoms of the cpu backend, and what a bonded force must supply to run on them.
 *
 * Work is divided into tiles of consecutive atoms. Tiles may run side by side, as long as all of
 * them end one operation before any starts another that reads what it wrote. */
#ifndef MD_BACKEND_CPU_ATOMS_H
#define MD_BACKEND_CPU_ATOMS_H

#include "backend/host_state.h"

enum { MD_CPU_TILE = 128 };

typedef struct md_cpu_force md_cpu_force;

typedef struct {
    md_host_state state; /* positions, and so the lists, are in the reference cell */
    const md_cpu_force *force;
    void *force_state; /* which that force owns */
    void *interlayer_state;
    void *pair_table;
    double (*added)[MD_ADDED_VALUES]; /* [atom] from the pair forces, or NULL if there are none */
    double *inverse_mass;             /* [atom] acceleration per force */
    double centre[3];                 /* how far the centre of mass has moved */
    double build_centre[3];           /* that, when state.list was built */
    int tiles;
    bool deformed;
    md_matrix strain; /* F less the identity, at the last evaluation */
} md_cpu_atoms;

struct md_cpu_force {
    /* Sets force_state. Destroy it after a failure too. */
    md_status (*create)(md_cpu_atoms *atoms, const md_bonded *bonded, md_error *error);
    void (*destroy)(md_cpu_atoms *atoms);

    /* Follows each build of state.list, which holds the pairs that may be bonded. */
    md_status (*use_list)(md_cpu_atoms *atoms, md_error *error);

    /* Follows each move of a tile's atoms. */
    void (*read_positions)(md_cpu_atoms *atoms, int tile);

    /* Evaluates all atoms. Unless `with_virials`, state.energy and the virials may be left out. */
    md_status (*evaluate)(md_cpu_atoms *atoms, int threads, bool with_virials, md_error *error);

    /* These read a tile's results. They set force[c][lane], and state.virial. */
    void (*gather_forces)(const md_cpu_atoms *atoms, int tile, double force[3][MD_CPU_TILE]);
    void (*gather_virials)(md_cpu_atoms *atoms, int tile);

    /* Whether state.list must reach the force's range, and not only its bonds. */
    bool lists_whole_range;
};

typedef struct {
    /* Sets interlayer_state. Destroy it after a failure too. */
    md_status (*create)(md_cpu_atoms *atoms, const md_interlayer *force, md_error *error);
    void (*destroy)(md_cpu_atoms *atoms);

    /* Sets state.interlayer. Unless `with_virials`, it sets only the forces. */
    md_status (*evaluate)(md_cpu_atoms *atoms, int threads, bool with_virials, md_error *error);
} md_cpu_interlayer;

static inline int md_cpu_lanes(const md_cpu_atoms *atoms, int tile) {
    int left = atoms->state.system.count - tile * MD_CPU_TILE;
    return left < MD_CPU_TILE ? left : MD_CPU_TILE;
}

/* Whether the cell has shrunk past the md_backend_minimum_stretch that a list was built for. */
static inline bool md_cpu_has_shrunk(const md_cpu_atoms *atoms, double minimum_stretch) {
    const md_backend *base = &atoms->state.base;
    return base->features.moving_cell &&
           !md_matrix_stretches_above(base->integrator_state.barostat.next_deformation,
                                      minimum_stretch);
}

#endif
