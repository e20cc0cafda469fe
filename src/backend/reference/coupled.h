/* The parts of a driven step that concern single atoms. Positions and the cell are the true ones.
 */
#ifndef MD_BACKEND_REFERENCE_COUPLED_H
#define MD_BACKEND_REFERENCE_COUPLED_H

#include "backend/host_state.h"

/* Up to the forces. Returns false if an atom runs away. */
bool md_reference_initial_integrate(md_host_state *state);

/* From the bonded and pair forces on. */
void md_reference_final_integrate(md_host_state *state);

#endif
