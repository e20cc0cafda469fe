#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/cuda.h"
#include "backend/reference/reference.h"

#include <inttypes.h>

md_status md_backend_blew_up(int64_t step, md_error *error) {
    return MD_FAIL(error,
                   "the run blew up at step %" PRId64 ": a value is non-finite, or an atom moved "
                   "over %g angstrom in one step. Try a shorter timestep",
                   step, MD_MAX_MOVE);
}

md_status md_backend_overcrowded(int64_t step, md_error *error) {
    return MD_FAIL(error,
                   "at step %" PRId64 " an atom is over the limit of %d neighbours at the cutoff. "
                   "The reference backend has no such limit",
                   step, MD_MAX_BONDS);
}

static md_status check_finite(const md_backend *backend, md_error *error) {
    const md_totals *totals = &backend->totals;
    double sum = totals->potential_energy + md_totals_kinetic_energy(totals);
    for (int c = 0; c < 3; c++)
        sum += totals->virial[c][c];
    return isfinite(sum) ? MD_OK : md_backend_blew_up(backend->step, error);
}

static md_status create(const md_backend_input *input, md_backend **backend, md_error *error) {
    int kind = input->engine.backend;
    if (kind == MD_BACKEND_AUTO)
        kind = md_cuda_available(error) ? MD_BACKEND_CUDA : MD_BACKEND_CPU;
    if (kind == MD_BACKEND_CUDA)
        return md_cuda_create(input, backend, error);
    if (kind == MD_BACKEND_CPU)
        return md_cpu_create(input, backend, error);
    return md_reference_create(input, backend, error);
}

md_status md_backend_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    *backend = NULL;
    MD_TRY(create(input, backend, error));
    return check_finite(*backend, error);
}

md_status md_backend_advance(md_backend *backend, double timestep, int64_t steps, md_error *error) {
    if (steps > 0)
        MD_TRY(backend->ops->advance(backend, timestep, steps, error));
    return check_finite(backend, error);
}

void md_backend_destroy(md_backend *backend) {
    if (backend)
        backend->ops->destroy(backend);
}
