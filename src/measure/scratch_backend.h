/* A second backend, of the run's kind but always in double, for trying out configurations while the
 * run's own atoms stay as they are. */
#ifndef MD_MEASURE_SCRATCH_BACKEND_H
#define MD_MEASURE_SCRATCH_BACKEND_H

#include "measure/measure.h"

/* Destroy the backend after a failure too. */
static inline md_status md_scratch_backend_create(const md_measure_context *context,
                                                  const md_system *system,
                                                  md_backend **scratch_backend, md_error *error) {
    md_backend_input input = {system, context->potential, context->settings->engine, 0};
    input.engine.precision = MD_PRECISION_DOUBLE;
    return md_backend_create(&input, scratch_backend, error);
}

#endif
