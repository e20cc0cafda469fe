#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/cuda.h"
#include "backend/reference/reference.h"
#include "base/count.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A run fails once its cell has been stretched or shrunk by more than this factor. */
static const double LARGEST_STRETCH = 8;

md_status md_backend_blew_up(md_backend *backend, int64_t step, md_error *error) {
    backend->blown_at = step;
    return MD_FAIL(error,
                   "the run blew up at step %" PRId64 ": a value is non-finite, or an atom moved "
                   "over %g angstrom in one step. Try a shorter timestep",
                   step, MD_MAX_MOVE);
}

md_status md_backend_neighbor_overflow(int64_t step, md_error *error) {
    return MD_FAIL(error,
                   "at step %" PRId64 " an atom is over the limit of %d neighbours at the cutoff. "
                   "The reference backend has no such limit",
                   step, MD_MAX_BONDS);
}

md_status md_backend_undefined_normal(int64_t step, int atom, int neighbors, md_error *error) {
    md_interlayer_explain_normal(atom, neighbors, error);
    md_error_prefix(error, "at step %" PRId64, step);
    return MD_FAILED;
}

md_status md_backend_check_stretch(const md_backend *backend, md_error *error) {
    const md_barostat *barostat = &backend->integrator_state.barostat;
    if (md_matrix_stretches_above(barostat->next_deformation, 1 / LARGEST_STRETCH) &&
        md_matrix_stretches_above(md_matrix_inverse(barostat->next_deformation),
                                  1 / LARGEST_STRETCH))
        return MD_OK;
    return MD_FAIL(error,
                   "by step %" PRId64 " the cell has run away, by a factor over %g. Is the stress "
                   "target more than the structure can bear?",
                   backend->step, LARGEST_STRETCH);
}

double md_backend_minimum_stretch(const md_backend *backend) {
    return md_integrator_deforms(&backend->integrator)
               ? 0.99 * md_matrix_least_stretch(backend->integrator_state.barostat.next_deformation)
               : 1;
}

/* Runs after each evaluation or advance. It fails if the totals are not finite, leaves out the
 * motion of a minimiser, and updates the cell. */
static md_status check_totals(md_backend *backend, md_error *error) {
    md_totals *totals = &backend->totals;
    double sum = totals->potential_energy + md_totals_kinetic_energy(totals);
    for (int c = 0; c < 3; c++)
        sum += totals->virial[c][c];
    if (!isfinite(sum))
        return md_backend_blew_up(backend, backend->step, error);
    if (md_integrator_minimizes(&backend->integrator)) {
        md_totals at_rest = {.potential_energy = totals->potential_energy};
        memcpy(at_rest.virial, totals->virial, sizeof at_rest.virial);
        *totals = at_rest;
    }
    backend->cell =
        md_cell_deform(&backend->reference_cell, &backend->integrator_state.barostat.deformation);
    return md_backend_check_stretch(backend, error);
}

static bool falls_back(const md_engine_settings *engine, md_cuda_availability availability) {
    return engine->backend == MD_BACKEND_AUTO &&
           (availability == MD_CUDA_ABSENT || availability == MD_CUDA_UNUSABLE);
}

int md_backend_choose(const md_engine_settings *engine) {
    if (engine->backend != MD_BACKEND_AUTO)
        return engine->backend;
    md_cuda_availability availability = md_cuda_find(&(int){engine->device}, false, &(md_error){0});
    return falls_back(engine, availability) ? MD_BACKEND_CPU : MD_BACKEND_CUDA;
}

static md_status create(md_backend_input input, md_backend **backend, md_error *error) {
    if (input.engine.backend == MD_BACKEND_REFERENCE)
        return md_reference_create(&input, backend, error);
    if (input.engine.backend == MD_BACKEND_CPU)
        return md_cpu_create(&input, backend, error);
    md_error why;
    md_cuda_availability availability = md_cuda_find(&input.engine.device, true, &why);
    if (availability == MD_CUDA_USABLE)
        return md_cuda_create(&input, backend, error);
    if (!falls_back(&input.engine, availability))
        return MD_REFUSE(error, "the cuda backend needs a GPU: %s", why.message);
    MD_TRY(md_cpu_create(&input, backend, error));
    char *hardware = (*backend)->hardware;
    size_t used = strlen(hardware);
    snprintf(hardware + used, sizeof(*backend)->hardware - used, " (not on a GPU: %.500s)",
             why.message);
    (*backend)->gpu_unusable = availability == MD_CUDA_UNUSABLE;
    return MD_OK;
}

md_status md_backend_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    *backend = NULL;
    MD_TRY(create(*input, backend, error));
    (*backend)->atoms = input->system->count;
    (*backend)->potential = input->potential;
    return md_backend_begin(*backend, &(md_integrator){0}, input->system, NULL, error);
}

void md_backend_set_integrator(md_backend *backend, const md_integrator *integrator,
                               const md_cell *reference_cell) {
    backend->integrator = *integrator;
    backend->reference_cell = *reference_cell;
    backend->features = md_integrator_features(integrator, backend->potential);
    md_external_forces_collect(&backend->external, &backend->potential->walls, &integrator->sphere,
                               reference_cell);
}

md_status md_backend_begin(md_backend *backend, const md_integrator *integrator,
                           const md_system *system, const uint8_t *integration_groups,
                           md_error *error) {
    bool was_coupled = md_features_coupled(backend->features);
    md_backend_set_integrator(backend, integrator,
                              system ? &system->cell : &backend->reference_cell);
    backend->integrator.first_step = backend->integrator.adaptive.changed_at = backend->step;
    backend->integrator.adaptive.elapsed = (md_elapsed){0};
    backend->integrator_state = md_integrator_begin(integrator);
    if (system)
        MD_TRY(backend->ops->load(backend, system, integration_groups, error));
    if (system || was_coupled || md_features_coupled(backend->features))
        MD_TRY(backend->ops->evaluate(backend, error));
    MD_TRY(check_totals(backend, error));
    return md_backend_adapt(backend, error);
}

md_status md_backend_advance_until(md_backend *backend, int64_t steps, int64_t full_steps,
                                   md_error *error) {
    for (int64_t end = backend->step + steps;;) {
        steps = md_min64(end - backend->step, md_backend_steps_at_timestep(backend, full_steps));
        if (steps <= 0)
            return MD_OK;
        MD_TRY(backend->ops->advance(backend, steps, error));
        MD_TRY(check_totals(backend, error));
        MD_TRY(md_backend_adapt(backend, error));
    }
}

md_status md_backend_advance(md_backend *backend, int64_t steps, md_error *error) {
    return steps > 0 ? md_backend_advance_until(backend, steps, INT64_MAX, error)
                     : check_totals(backend, error);
}

md_status md_backend_read_samples(md_backend *backend, md_error *error) {
    return backend->ops->read_samples ? backend->ops->read_samples(backend, error) : MD_OK;
}

md_status md_backend_fetch(md_backend *backend, md_frame *frame, md_error *error) {
    frame->cell = backend->cell;
    MD_TRY(backend->ops->fetch(backend, frame, error));
    double *velocity = frame->field[MD_FIELD_VELOCITY];
    if (velocity && md_integrator_minimizes(&backend->integrator))
        memset(velocity, 0, md_frame_length(frame, MD_FIELD_VELOCITY) * sizeof *velocity);
    return MD_OK;
}

md_status md_backend_fetch_system(md_backend *backend, md_system *system, md_error *error) {
    md_frame frame;
    bool moving = !md_integrator_minimizes(&backend->integrator);
    md_status status = md_frame_create(
        &frame, system->count,
        MD_FIELD_BIT(MD_FIELD_POSITION) | (moving ? MD_FIELD_BIT(MD_FIELD_VELOCITY) : 0), error);
    if (status == MD_OK)
        status = md_backend_fetch(backend, &frame, error);
    if (status == MD_OK)
        md_system_take_frame(system, &frame);
    md_frame_destroy(&frame);
    return status;
}

void md_backend_destroy(md_backend *backend) {
    if (backend)
        backend->ops->destroy(backend);
}
