/* Stress against strain, in tension or shear. */
#include "measure/curve.h"
#include "measure/geometry.h"

#include <string.h>

enum { STRAIN, TRUE_STRAIN, LATERAL, NOMINAL, TRUE_STRESS, COLUMNS };

static const double STRAIN_PER_SAMPLE = 5e-4, FITTED_STRAIN = 0.05;

typedef struct {
    md_cell first_cell;
    md_matrix deformation; /* at the last sample */
    double integral[6];    /* and the ledger's pressure then */
    md_peak peak;
} curve;

static bool applies(const md_stage *stage) {
    return md_stage_load(stage) != NULL;
}

static double direction_of(const md_stage *stage) {
    const md_load_settings *load = md_stage_load(stage);
    return copysign(1, md_stage_minimizes(stage) ? load->strain : load->rate);
}

/* Thermal noise in the stress is sqrt(kT stiffness / atoms), in eV an atom. This is ten times that
 * for graphene, and a little more, in GPa. */
static double noise_of(const md_scene *scene, double volume) {
    double thermal = MD_BOLTZMANN * scene->now->temperature;
    return (0.01 + 10 * sqrt(thermal * 60 / scene->atoms)) * scene->atoms / volume *
           MD_GPA_PER_EV_PER_CUBIC_ANGSTROM;
}

static md_status add_point(md_measurement *self, const md_scene *scene, md_matrix deformation,
                           md_matrix pressure, md_error *error) {
    curve *c = self->state;
    int component = md_stage_loaded_component(scene->stage);
    md_matrix mode = md_span_mode(scene->span, component);
    md_matrix strain = md_matrix_less_identity(deformation);
    double volume = md_scene_volume(scene, &c->first_cell), row[COLUMNS] = {0};
    row[STRAIN] = md_matrix_contract(strain, mode);
    row[TRUE_STRAIN] = component < 3 ? log1p(row[STRAIN]) : row[STRAIN];
    for (int k = 0; k < 3; k++)
        if (k != component && scene->span->inside[k])
            row[LATERAL] += md_matrix_contract(strain, md_span_mode(scene->span, k)) /
                            (scene->span->count - (component < 3));

    /* Kirchhoff's stress is J times the true one, and the nominal one times F^T. */
    md_matrix kirchhoff = md_matrix_scale(-MD_GPA_PER_EV_PER_CUBIC_ANGSTROM / volume, pressure);
    row[TRUE_STRESS] = md_matrix_contract(kirchhoff, mode) / md_matrix_determinant(deformation);
    row[NOMINAL] = md_matrix_contract(
        md_matrix_product(kirchhoff, md_matrix_transpose(md_matrix_inverse(deformation))), mode);

    md_peak_follow(&c->peak, self->table.rows, direction_of(scene->stage) * row[NOMINAL],
                   noise_of(scene, volume));
    self->enough = c->peak.fractured && md_stage_load(scene->stage)->stop_after_fracture;
    return md_table_add(&self->table, row, error);
}

static md_status begin(md_measurement *self, const md_scene *scene, md_error *error) {
    const md_stage *stage = scene->stage;
    curve *c = self->state;
    c->first_cell = scene->backend->cell;
    c->deformation = md_matrix_diagonal(1);
    self->table.width = COLUMNS;
    if (md_stage_minimizes(stage))
        return MD_OK;
    double steps = STRAIN_PER_SAMPLE / fabs(md_stage_load(stage)->rate * stage->timestep);
    self->every = llround(fmin(fmax(steps, 1), 1e15));
    return add_point(self, scene, c->deformation, md_scene_pressure(scene->backend), error);
}

/* In motion, a point is the mean since the last one. */
static md_status sample(md_measurement *self, const md_scene *scene, md_error *error) {
    curve *c = self->state;
    const md_backend *backend = scene->backend;
    md_matrix deformation = md_cell_deformation(&c->first_cell, &backend->cell);
    if (md_stage_minimizes(scene->stage))
        return add_point(self, scene, deformation, md_scene_pressure(backend), error);

    double time = (double)(scene->elapsed - self->last_sample) * scene->stage->timestep, mean[6];
    for (int k = 0; k < 6; k++)
        mean[k] = (backend->control.ledger.pressure[k] - c->integral[k]) / time;
    memcpy(c->integral, backend->control.ledger.pressure, sizeof c->integral);

    /* The integral takes each step's value at its end, which puts its middle half a step late. */
    double late = 0.5 + 0.5 / (double)(scene->elapsed - self->last_sample);
    md_matrix middle = md_matrix_add(md_matrix_scale(late, deformation), 1 - late, c->deformation);
    c->deformation = deformation;
    return add_point(self, scene, middle, md_matrix_of_voigt(mean), error);
}

/* The slope at zero strain of a parabola through the first points. */
static md_status first_slope(const md_measurement *self, size_t column, double *slope,
                             md_error *error) {
    const curve *c = self->state;
    const md_table *table = &self->table;
    md_fit fit = {STRAIN, column, 0, 0, 3, {0, 1, 2}};
    size_t unbroken = c->peak.fractured ? c->peak.peak_row + 1 : table->rows;
    while (fit.end < unbroken &&
           (fit.end < 3 || fabs(md_table_row(table, fit.end)[STRAIN]) < FITTED_STRAIN + 1e-9))
        fit.end++;
    fit.terms = fit.end < 3 ? 2 : 3;
    double coefficient[3];
    MD_TRY(md_fit_solve(&fit, table, coefficient, error));
    *slope = coefficient[1];
    return MD_OK;
}

static md_status finish(md_measurement *self, const md_scene *scene, md_error *error) {
    const curve *c = self->state;
    const md_table *table = &self->table;
    md_results *results = scene->results;
    bool tension = md_stage_loaded_component(scene->stage) < 3;
    double modulus = NAN, lateral = NAN;
    MD_TRY(first_slope(self, NOMINAL, &modulus, error));
    if (tension && md_stage_frees_cell(scene->stage))
        MD_TRY(first_slope(self, LATERAL, &lateral, error));

    const double *peak = md_table_row(table, c->peak.peak_row);
    md_scene_add_stress(scene, "modulus", modulus);
    md_results_add_number(results, "poisson_ratio", "", -lateral);
    md_scene_add_stress(scene, "strength", peak[NOMINAL]);
    md_scene_add_stress(scene, "true_strength", peak[TRUE_STRESS]);
    md_results_add_number(results, "failure_strain", "", peak[STRAIN]);
    md_results_add_number(results, "fractured", "", c->peak.fractured);
    md_results_add_column(results, "strain", "", table, STRAIN, 1);
    md_results_add_column(results, "true_strain", "", table, TRUE_STRAIN, 1);
    md_results_add_column(results, "lateral_strain", "", table, LATERAL, 1);
    md_scene_add_stresses(scene, "nominal_stress", table, NOMINAL);
    md_scene_add_stresses(scene, "true_stress", table, TRUE_STRESS);
    return MD_OK;
}

const md_measure_kind md_measure_loading = {.applies = applies,
                                            .state_bytes = sizeof(curve),
                                            .begin = begin,
                                            .sample = sample,
                                            .finish = finish};
