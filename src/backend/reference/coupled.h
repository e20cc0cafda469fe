/* What the coupled step does to each atom, on the reference backend. Positions and the cell are the
 * deformed ones, and not those of the reference cell. */
#ifndef MD_BACKEND_REFERENCE_COUPLED_H
#define MD_BACKEND_REFERENCE_COUPLED_H

#include "backend/host_state.h"

/* Takes the step up to the forces. Returns false if an atom would move over MD_MAX_MOVE. */
bool md_reference_initial_integrate(md_host_state *state);

/* Takes the rest of the step, once the bonded and pair forces are known. It adds the external
 * forces, kicks, updates the integrator state, and rescales the velocities. */
void md_reference_final_integrate(md_host_state *state);

#endif
