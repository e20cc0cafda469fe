/* The forces that add to the bonded one, on the reference backend. */
#ifndef MD_BACKEND_REFERENCE_ADDED_FORCES_H
#define MD_BACKEND_REFERENCE_ADDED_FORCES_H

#include "backend/host_state.h"

/* Adds the pair forces to the accelerations, energies and virials, from the state's pair list. */
void md_reference_add_pair_forces(md_host_state *state);

/* Adds the walls and the stage's sphere, at this time since the stage began. The sphere's load and
 * energy go to `sums`. */
void md_reference_add_external_forces(md_host_state *state, double time, double *sums);

#endif
