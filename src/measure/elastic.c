/* Elastic constants at 0 K: central differences of the stress, with the atoms relaxed at each
 * strain.
 */
#include "measure/buckling.h"
#include "measure/geometry.h"
#include "measure/scratch_backend.h"

#include <stdio.h>

enum { MOST_ITERATIONS = 50000, ITERATIONS_PER_CHECK = 50 };

typedef struct {
    const md_measure_context *context;
    md_backend *scratch_backend;
    md_system relaxed, strained;
    bool converged;
    double constant[6][6]; /* GPa, on the periodicity's axes; 0 for an open direction */
} calculation;

static bool applies(const md_stage *stage) {
    return !isnan(stage->measure.elastic_strain);
}

static md_status check(const md_measure_context *context, md_error *error) {
    if (context->periodicity->count == 0)
        return MD_REFUSE(error, "elastic constants need a periodic axis, and every axis is open");
    if (isnan(context->volume_per_size))
        return MD_REFUSE(error, "elastic constants need structure.volume, with one periodic axis");
    return MD_OK;
}

static md_status relax(calculation *calc, const md_system *system, md_error *error) {
    /* The strain itself leaves forces of about ten times its size, in eV/angstrom. */
    double tolerance = 1e-3 * calc->context->stage->measure.elastic_strain;
    md_integrator fire = md_fire_integrator(system->count, md_system_least_mass(system), tolerance);
    const md_fire *state = &calc->scratch_backend->integrator_state.fire;
    MD_TRY(md_backend_begin(calc->scratch_backend, &fire, system, NULL, error));
    for (int done = 0; state->converged_at < 0 && done < MOST_ITERATIONS;
         done += ITERATIONS_PER_CHECK) {
        MD_TRY(md_heed_stop(calc->context->options, error));
        MD_TRY(md_backend_advance(calc->scratch_backend, ITERATIONS_PER_CHECK, error));
    }
    calc->converged &= state->converged_at >= 0;
    return MD_OK;
}

/* Adds one side of the central difference to a column of the elastic constants. */
static md_status add_strained_stress(calculation *calc, int column, double strain,
                                     md_error *error) {
    const md_periodicity *periodicity = calc->context->periodicity;
    md_matrix mode = md_periodicity_mode(periodicity, column);
    md_matrix change = md_matrix_add(md_matrix_diagonal(1), strain / 2,
                                     md_matrix_add(mode, 1, md_matrix_transpose(mode)));
    md_system_take_motion(&calc->strained, &calc->relaxed);
    md_system_deform(&calc->strained, &change);
    MD_TRY(relax(calc, &calc->strained, error));
    double to_gpa =
        -MD_GPA_PER_EV_PER_CUBIC_ANGSTROM / md_context_volume(calc->context, &calc->strained.cell);
    for (int row = 0; row < 6; row++)
        if (md_periodicity_allows(periodicity, row))
            calc->constant[row][column] +=
                to_gpa *
                md_matrix_contract(md_context_pressure(calc->scratch_backend),
                                   md_periodicity_mode(periodicity, row)) /
                (2 * strain);
    return MD_OK;
}

/* A minimisation has made this test already. */
static void warn_of_saddle(calculation *calc) {
    const md_stage *stage = calc->context->stage;
    if (stage->keep_flat == true || (md_stage_minimizes(stage) && stage->steps > 0))
        return;
    md_system_take_motion(&calc->strained, &calc->relaxed);
    if (md_buckling_try(&calc->strained, NULL, calc->context) == MD_SADDLE)
        md_warn(calc->context->options,
                "stage \"%s\": the elastic constants are those of a saddle, since the structure is "
                "exactly flat and would buckle. Measure them in a minimisation",
                stage->name);
}

static md_status compute(calculation *calc, md_error *error) {
    const md_measure_context *context = calc->context;
    MD_TRY(md_system_copy(&calc->relaxed, context->system, error));
    MD_TRY(md_system_copy(&calc->strained, context->system, error));
    MD_TRY(md_backend_fetch_system(context->backend, &calc->relaxed, error));
    MD_TRY(md_scratch_backend_create(context, &calc->relaxed, &calc->scratch_backend, error));
    MD_TRY(relax(calc, &calc->relaxed, error));
    MD_TRY(md_backend_fetch_system(calc->scratch_backend, &calc->relaxed, error));
    warn_of_saddle(calc);
    for (int k = 0; k < 12; k++)
        if (md_periodicity_allows(context->periodicity, k / 2))
            MD_TRY(add_strained_stress(
                calc, k / 2, context->stage->measure.elastic_strain * (k % 2 ? -1 : 1), error));
    return MD_OK;
}

/* Young's modulus and the Poisson ratio are for tension along the first periodic direction. */
static void report(const calculation *calc) {
    const md_measure_context *context = calc->context;
    const bool *inside = context->periodicity->inside;
    md_matrix normal = md_matrix_diagonal(1);
    for (int k = 0; k < 36; k++) {
        int a = k / 6, b = k % 6;
        char name[32];
        snprintf(name, sizeof name, "c%d%d", a + 1, b + 1);
        if (!md_periodicity_allows(context->periodicity, a) ||
            !md_periodicity_allows(context->periodicity, b))
            continue;
        if (a < 3 && b < 3)
            normal.at[a][b] = calc->constant[a][b];
        if (a == b || (a < b && b < 3))
            md_context_add_stress(context, name, calc->constant[a][b]);
    }
    md_matrix compliance = md_matrix_inverse(normal);
    int along = inside[0] ? 0 : inside[1] ? 1 : 2, across = along == 0 && inside[1] ? 1 : 2;
    md_context_add_stress(context, "youngs_modulus", 1 / compliance.at[along][along]);
    if (context->periodicity->count > 1)
        md_results_add_number(context->results, "elastic_poisson_ratio", "",
                              -compliance.at[across][along] / compliance.at[along][along]);
    md_results_add(context->results, (md_result){.name = "elastic_constants",
                                                 .unit = "GPa",
                                                 .rank = 2,
                                                 .shape = {6, 6},
                                                 .values = &calc->constant[0][0]});
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)self;
    calculation calc = {.context = context, .converged = true};
    md_status status = compute(&calc, error);
    if (status == MD_OK)
        report(&calc);
    if (!calc.converged)
        md_warn(context->options,
                "stage \"%s\": the elastic constants are in doubt, since a relaxation did not "
                "converge in %d steps",
                context->stage->name, MOST_ITERATIONS);
    md_backend_destroy(calc.scratch_backend);
    md_system_destroy(&calc.relaxed);
    md_system_destroy(&calc.strained);
    return status;
}

const md_measure_kind md_measure_elastic = {
    .name = "elastic",
    .applies = applies,
    .check = check,
    .finish = finish,
};
