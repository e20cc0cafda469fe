/* Elastic constants at 0 K: central differences of the stress, with the atoms relaxed at each
 * strain.
 */
#include "measure/geometry.h"
#include "measure/scratch_backend.h"

#include <stdio.h>

enum { MOST_ITERATIONS = 50000, ITERATIONS_PER_LOOK = 50 };

typedef struct {
    const md_scene *scene;
    md_backend *probe;
    md_system relaxed, strained;
    bool converged;
    double constant[6][6]; /* GPa, on the span's axes; 0 where they leave it */
} job;

static bool applies(const md_stage *stage) {
    return !isnan(stage->measure.elastic_strain);
}

static md_status check(const md_scene *scene, md_error *error) {
    if (scene->span->count == 0)
        return MD_REFUSE(error, "elastic constants need a periodic axis, and every axis is open");
    if (isnan(scene->volume_per_measure))
        return MD_REFUSE(error, "elastic constants need structure.volume, with one periodic axis");
    return MD_OK;
}

static md_status relax(job *j, const md_system *system, md_error *error) {
    /* The strain itself leaves forces of about ten times its size, in eV/angstrom. */
    double tolerance = 1e-3 * j->scene->stage->measure.elastic_strain;
    md_protocol fire = md_fire_protocol(system->count, md_system_least_mass(system), tolerance);
    const md_fire *state = &j->probe->control.fire;
    MD_TRY(md_backend_begin(j->probe, &fire, system, NULL, error));
    for (int done = 0; state->converged_at < 0 && done < MOST_ITERATIONS;
         done += ITERATIONS_PER_LOOK) {
        MD_TRY(md_heed_stop(j->scene->options, error));
        MD_TRY(md_backend_advance(j->probe, ITERATIONS_PER_LOOK, error));
    }
    j->converged &= state->converged_at >= 0;
    return MD_OK;
}

/* Adds one side of the difference to a column. */
static md_status try_strain(job *j, int column, double strain, md_error *error) {
    const md_span *span = j->scene->span;
    md_matrix mode = md_span_mode(span, column);
    md_matrix change = md_matrix_add(md_matrix_diagonal(1), strain / 2,
                                     md_matrix_add(mode, 1, md_matrix_transpose(mode)));
    md_system_take_motion(&j->strained, &j->relaxed);
    md_system_deform(&j->strained, &change);
    MD_TRY(relax(j, &j->strained, error));
    double to_gpa =
        -MD_GPA_PER_EV_PER_CUBIC_ANGSTROM / md_scene_volume(j->scene, &j->strained.cell);
    for (int row = 0; row < 6; row++)
        if (md_span_holds(span, row))
            j->constant[row][column] +=
                to_gpa * md_matrix_contract(md_scene_pressure(j->probe), md_span_mode(span, row)) /
                (2 * strain);
    return MD_OK;
}

static md_status compute(job *j, md_error *error) {
    const md_scene *scene = j->scene;
    MD_TRY(md_system_copy(&j->relaxed, scene->system, error));
    MD_TRY(md_system_copy(&j->strained, scene->system, error));
    MD_TRY(md_backend_fetch_system(scene->backend, &j->relaxed, error));
    MD_TRY(md_probe_create(scene, &j->relaxed, &j->probe, error));
    MD_TRY(relax(j, &j->relaxed, error));
    MD_TRY(md_backend_fetch_system(j->probe, &j->relaxed, error));
    for (int k = 0; k < 12; k++)
        if (md_span_holds(scene->span, k / 2))
            MD_TRY(try_strain(j, k / 2, scene->stage->measure.elastic_strain * (k % 2 ? -1 : 1),
                              error));
    return MD_OK;
}

/* Young's modulus and the Poisson ratio are for a pull along the span's first axis. */
static void report(const job *j) {
    const md_scene *scene = j->scene;
    const bool *inside = scene->span->inside;
    md_matrix normal = md_matrix_diagonal(1);
    for (int k = 0; k < 36; k++) {
        int a = k / 6, b = k % 6;
        char name[8];
        snprintf(name, sizeof name, "c%d%d", a + 1, b + 1);
        if (!md_span_holds(scene->span, a) || !md_span_holds(scene->span, b))
            continue;
        if (a < 3 && b < 3)
            normal.at[a][b] = j->constant[a][b];
        if (a == b || (a < b && b < 3))
            md_scene_add_stress(scene, name, j->constant[a][b]);
    }
    md_matrix compliance = md_matrix_inverse(normal);
    int along = inside[0] ? 0 : inside[1] ? 1 : 2, across = along == 0 && inside[1] ? 1 : 2;
    md_scene_add_stress(scene, "youngs_modulus", 1 / compliance.at[along][along]);
    if (scene->span->count > 1)
        md_results_add_number(scene->results, "elastic_poisson_ratio", "",
                              -compliance.at[across][along] / compliance.at[along][along]);
    md_results_add(scene->results, (md_result){.name = "elastic_constants",
                                               .unit = "GPa",
                                               .rank = 2,
                                               .shape = {6, 6},
                                               .values = &j->constant[0][0]});
}

static md_status finish(md_measurement *self, const md_scene *scene, md_error *error) {
    (void)self;
    job j = {.scene = scene, .converged = true};
    md_status status = compute(&j, error);
    if (status == MD_OK)
        report(&j);
    if (!j.converged)
        md_warn(scene->options,
                "stage \"%s\": the elastic constants are in doubt, since a relaxation did not "
                "converge in %d steps",
                scene->stage->name, MOST_ITERATIONS);
    md_backend_destroy(j.probe);
    md_system_destroy(&j.relaxed);
    md_system_destroy(&j.strained);
    return status;
}

const md_measure_kind md_measure_elastic = {.applies = applies, .check = check, .finish = finish};
