/* The fast CPU backend: SIMD across atoms, OpenMP across tiles. Positions and velocities are
 * always double; `mixed` does the force arithmetic in fp32. */
#ifndef MD_BACKEND_CPU_CPU_H
#define MD_BACKEND_CPU_CPU_H

#include "backend/backend.h"

md_status md_cpu_create(const md_backend_input *input, md_backend **backend, md_error *error);

#endif
