/* The interlayer force of forces/interlayer.h, on the reference backend. */
#ifndef MD_BACKEND_REFERENCE_INTERLAYER_H
#define MD_BACKEND_REFERENCE_INTERLAYER_H

#include "backend/host_state.h"

/* Sets state->interlayer, from the state's interlayer list. Fails if an atom has no normal. */
md_status md_reference_compute_interlayer(md_host_state *state, md_error *error);

#endif
