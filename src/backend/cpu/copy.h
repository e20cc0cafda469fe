/* For the files that are compiled once for each instruction set and precision. The build defines
 * MD_DOUBLE, and MD_CPU_COPY as the name of this copy, such as avx2_mixed. */
#ifndef MD_BACKEND_CPU_COPY_H
#define MD_BACKEND_CPU_COPY_H

#include "backend/cpu/atoms.h"
#include "base/real.h"
#include "neighbors/clusters.h"

#define MD_CPU_JOIN(copy, name) md_cpu_##copy##_##name
#define MD_CPU_NAME_IN(copy, name) MD_CPU_JOIN(copy, name)
#define MD_CPU_NAME(name) MD_CPU_NAME_IN(MD_CPU_COPY, name)

extern const md_cpu_force MD_CPU_NAME(tersoff), MD_CPU_NAME(rebo), MD_CPU_NAME(nep);
extern const md_cpu_interlayer MD_CPU_NAME(interlayer);

MD_INLINE void md_cpu_strain(const md_cpu_atoms *atoms, md_real strain[9]) {
    for (int k = 0; k < 9; k++)
        strain[k] = MD_REAL(atoms->strain.at[k / 3][k % 3]);
}

/* Sets d to the true vector from atom i to a neighbour. */
MD_INLINE void md_cpu_vector_to(const md_cpu_atoms *atoms, int i, const md_neighbor *neighbor,
                                md_real d[3]) {
    double exact[3];
    md_neighbor_vector(&atoms->state.system, i, neighbor, exact);
    for (int c = 0; c < 3; c++)
        d[c] = MD_REAL(exact[c]);
    if (atoms->deformed) {
        md_real strain[9];
        md_cpu_strain(atoms, strain);
        md_deform(strain, d);
    }
}

/* Whether one of the tile's atoms has moved so far that the clusters may lack a pair.
 * `build_centre` is where the centre of mass was at their build. */
static inline bool md_cpu_left_clusters(const md_cpu_atoms *atoms, int tile,
                                        const md_cluster_list *clusters,
                                        const double build_centre[3]) {
    int exceeded = 0;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        double moved[3];
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            moved[c] = atoms->state.system.position[c][i] - clusters->build_position[c][i] -
                       (atoms->centre[c] - build_centre[c]);
        exceeded |= md_list_criterion_exceeded(&clusters->criterion, moved);
    }
    return exceeded;
}

#endif
