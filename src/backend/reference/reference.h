/* The backend that the others are tested against: scalar, fp64, and as the papers write it. It
 * shares none of their force formulas or per-atom code. It calls each force's reference.c, and
 * never includes a formula.h or integrate/atom.h. */
#ifndef MD_BACKEND_REFERENCE_REFERENCE_H
#define MD_BACKEND_REFERENCE_REFERENCE_H

#include "backend/backend.h"

md_status md_reference_create(const md_backend_input *input, md_backend **backend, md_error *error);

#endif
