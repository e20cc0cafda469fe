/* For the files that are compiled once for each instruction set and precision. The build defines
 * MD_DOUBLE, and MD_CPU_COPY as the name of this copy, such as avx2_mixed. */
#ifndef MD_BACKEND_CPU_COPY_H
#define MD_BACKEND_CPU_COPY_H

#include "backend/cpu/atoms.h"
#include "base/real.h"

#define MD_CPU_JOIN(copy, name) md_cpu_##copy##_##name
#define MD_CPU_NAME_IN(copy, name) MD_CPU_JOIN(copy, name)
#define MD_CPU_NAME(name) MD_CPU_NAME_IN(MD_CPU_COPY, name)

extern const md_cpu_force MD_CPU_NAME(tersoff), MD_CPU_NAME(rebo);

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

#endif
