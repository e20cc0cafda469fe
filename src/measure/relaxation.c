/* How a minimisation ended. */
#include "measure/geometry.h"

#include <inttypes.h>

typedef struct {
    int64_t relaxations, failures, iterations;
} accumulators;

static const md_stored_field FIELDS[] = {
    {"relaxations", MD_SCALAR(accumulators, relaxations), MD_COUNT_RANGE},
    {"failures", MD_SCALAR(accumulators, failures), MD_COUNT_RANGE},
    {"iterations", MD_SCALAR(accumulators, iterations), MD_COUNT_RANGE},
    {0},
};

static md_status sample(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    accumulators *t = self->state;
    const md_backend *backend = context->backend;
    int64_t converged_at = backend->integrator_state.fire.converged_at;
    t->relaxations++;
    t->failures += converged_at < 0;
    t->iterations += context->elapsed - self->last_sample -
                     (converged_at < 0 ? 0 : backend->step - converged_at);
    return MD_OK;
}

static md_status find_largest_force(const md_measure_context *context, double *largest,
                                    md_error *error) {
    md_frame frame;
    md_status status = md_frame_create(&frame, context->atoms, MD_FIELD_BIT(MD_FIELD_FORCE), error);
    if (status == MD_OK)
        status = md_backend_fetch(context->backend, &frame, error);
    for (size_t i = 0; i < (size_t)context->atoms && status == MD_OK; i++)
        if (context->integration_groups[i] != MD_GROUP_CONSTRAINED)
            *largest = fmax(*largest, md_norm(&frame.field[MD_FIELD_FORCE][3 * i]));
    md_frame_destroy(&frame);
    return status;
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    const accumulators *t = self->state;
    const md_stage *stage = context->stage;
    md_results *results = context->results;
    double largest = 0;
    MD_TRY(find_largest_force(context, &largest, error));
    md_results_add_number(results, "converged", "", t->failures == 0);
    md_results_add_number(results, "iterations", "", (double)t->iterations);
    md_results_add_number(results, "largest_force", "eV/Angstrom", largest);
    md_results_add_number(results, "potential_energy", "eV/atom",
                          context->now->potential_energy / context->atoms);
    if (t->failures > 0)
        md_warn(context->options,
                "stage \"%s\": %" PRId64 " of %" PRId64 " minimisations did not converge to %g "
                "eV/angstrom in %" PRId64 " steps%s",
                stage->name, t->failures, t->relaxations, stage->tolerance, stage->steps,
                md_potential_abrupt_cutoff(context->potential) > 0
                    ? ". With this inner cutoff the forces jump where a bond ends, so a structure "
                      "that has atoms at that distance never converges"
                    : "");
    if (!md_stage_frees_cell(stage) || md_stage_load(stage))
        return MD_OK;
    const md_cell *cell = &context->backend->cell;
    double constant = md_context_lattice_constant(context, cell);
    const double lengths[3] = {md_norm(cell->vector[0]), md_norm(cell->vector[1]),
                               md_norm(cell->vector[2])};
    md_results_add_number(results, "lattice_constant", "Angstrom", constant);
    md_results_add_number(results, "bond", "Angstrom", constant / sqrt(3));
    md_results_add(results, (md_result){.name = "cell_lengths",
                                        .unit = "Angstrom",
                                        .rank = 1,
                                        .shape = {3},
                                        .values = lengths,
                                        .headline = true});
    return MD_OK;
}

const md_measure_kind md_measure_relaxation = {
    .name = "relaxation",
    .applies = md_stage_minimizes,
    .state_bytes = sizeof(accumulators),
    .fields = FIELDS,
    .sample = sample,
    .finish = finish,
};
