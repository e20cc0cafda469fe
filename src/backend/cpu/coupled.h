/* The cpu backend's driven step, one tile at a time. Velocities are fp64 in either precision. */
#ifndef MD_BACKEND_CPU_COUPLED_H
#define MD_BACKEND_CPU_COUPLED_H

#include "backend/cpu/tile.h"

/* Kicks, and sets move[c][lane] to how far each atom goes. */
void md_cpu_initial_integrate(md_cpu_atoms *atoms, md_step s, int tile,
                              double move[3][MD_CPU_TILE]);

/* With the new accelerations, and virials if the protocol needs them. Sets the tile's sums. */
void md_cpu_final_integrate(md_cpu_atoms *atoms, md_step s, int tile, double sums[MD_SUM_COUNT]);

void md_cpu_rescale(md_cpu_atoms *atoms, md_step s, int tile);

#endif
