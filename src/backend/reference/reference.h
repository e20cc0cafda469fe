/* The backend that the others are held to: scalar, fp64, and as the papers write it.
 * It shares no formula with them, and never includes physics/. */
#ifndef MD_BACKEND_REFERENCE_REFERENCE_H
#define MD_BACKEND_REFERENCE_REFERENCE_H

#include "backend/backend.h"

md_status md_reference_create(const md_backend_input *input, md_backend **backend, md_error *error);

#endif
