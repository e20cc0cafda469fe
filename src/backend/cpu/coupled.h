/* The cpu backend's coupled step, one tile at a time. Velocities are fp64 in either precision. */
#ifndef MD_BACKEND_CPU_COUPLED_H
#define MD_BACKEND_CPU_COUPLED_H

#include "backend/cpu/tile.h"

/* Kicks the atoms, and sets move[c][lane] to how far each one drifts. */
void md_cpu_initial_integrate(md_cpu_atoms *atoms, md_step s, int tile,
                              double move[3][MD_CPU_TILE]);

/* Needs the new accelerations, and the virials if md_features_need_virial. Sets the tile's part of
 * the global sums, and returns the longest adaptive timestep that its atoms allow. */
double md_cpu_final_integrate(md_cpu_atoms *atoms, md_step s, int tile, double sums[MD_SUM_COUNT]);

void md_cpu_rescale(md_cpu_atoms *atoms, md_step s, int tile);

#endif
