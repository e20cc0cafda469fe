/* Stress against strain, in tension or shear. */
#include "measure/curve.h"
#include "measure/geometry.h"
#include "model/fields.h"

enum { STRAIN, TRUE_STRAIN, LATERAL, NOMINAL, TRUE_STRESS, COLUMNS };

static const double STRAIN_PER_SAMPLE = 5e-4, FITTED_STRAIN = 0.05;

/* A peak that is not exceeded within this much more strain is the failure, whatever follows. */
static const double STRAIN_PAST_FAILURE = 0.02;

typedef struct {
    md_cell reference_cell;
    md_matrix deformation; /* at the last sample */
    md_matrix integral;    /* the time integral of the pressure, at the last sample */
    md_peak peak;
    size_t failure_row; /* of the first such peak, or 0 */
} curve;

static const md_stored_field FIELDS[] = {
    {"reference_cell", MD_STRUCT(curve, reference_cell, md_cell_fields)},
    {"deformation", MD_MATRIX(curve, deformation.at), .required = true},
    {"pressure_integral", MD_MATRIX(curve, integral.at)},
    {"peak", MD_STRUCT(curve, peak, md_peak_fields)},
    {"failure_row", MD_SCALAR(curve, failure_row)},
    {0},
};

static bool applies(const md_stage *stage) {
    return md_stage_load(stage) != NULL;
}

static double direction_of(const md_stage *stage) {
    const md_load_settings *load = md_stage_load(stage);
    return copysign(1, md_stage_minimizes(stage) ? load->strain : load->rate);
}

/* Thermal noise in the stress is sqrt(kT stiffness / atoms), in eV an atom. This is ten times that
 * for graphene, and a little more, in GPa. */
static double noise_of(const md_measure_context *context, double volume) {
    double thermal = MD_BOLTZMANN * context->now->temperature;
    return (0.01 + 10 * sqrt(thermal * 60 / context->atoms)) * context->atoms / volume *
           MD_GPA_PER_EV_PER_CUBIC_ANGSTROM;
}

static md_status add_point(md_measurement *self, const md_measure_context *context,
                           md_matrix deformation, md_matrix pressure, md_error *error) {
    curve *c = self->state;
    int component = md_stage_loaded_component(context->stage);
    md_matrix mode = md_periodicity_mode(context->periodicity, component);
    md_matrix strain = md_matrix_less_identity(deformation);
    double volume = md_context_volume(context, &c->reference_cell), row[COLUMNS] = {0};
    row[STRAIN] = md_matrix_contract(strain, mode);
    row[TRUE_STRAIN] = component < 3 ? log1p(row[STRAIN]) : row[STRAIN];
    for (int k = 0; k < 3; k++)
        if (k != component && context->periodicity->inside[k])
            row[LATERAL] +=
                md_matrix_contract(strain, md_periodicity_mode(context->periodicity, k)) /
                (context->periodicity->count - (component < 3));

    /* Kirchhoff's stress is J times the true one, and the nominal one times F^T. */
    md_matrix kirchhoff = md_matrix_scale(-MD_GPA_PER_EV_PER_CUBIC_ANGSTROM / volume, pressure);
    row[TRUE_STRESS] = md_matrix_contract(kirchhoff, mode) / md_matrix_determinant(deformation);
    row[NOMINAL] = md_matrix_contract(
        md_matrix_product(kirchhoff, md_matrix_transpose(md_matrix_inverse(deformation))), mode);

    double noise = noise_of(context, volume);
    if (c->failure_row == 0 && c->peak.peak > noise &&
        fabs(row[STRAIN] - md_table_row(&self->table, c->peak.peak_row)[STRAIN]) >
            STRAIN_PAST_FAILURE &&
        c->peak.peak_row + 1 < self->table.rows)
        c->failure_row = c->peak.peak_row;
    md_peak_follow(&c->peak, self->table.rows, direction_of(context->stage) * row[NOMINAL], noise);
    self->stop_early = c->peak.fractured && md_stage_load(context->stage)->stop_after_fracture;
    return md_table_add(&self->table, row, error);
}

static md_status begin(md_measurement *self, const md_measure_context *context, md_error *error) {
    const md_stage *stage = context->stage;
    curve *c = self->state;
    c->reference_cell = context->backend->cell;
    c->deformation = md_matrix_diagonal(1);
    if (md_stage_minimizes(stage))
        return MD_OK;
    double steps = STRAIN_PER_SAMPLE / fabs(md_stage_load(stage)->rate * stage->timestep);
    self->every = llround(fmin(fmax(steps, 1), 1e15));
    return add_point(self, context, c->deformation, md_context_pressure(context->backend), error);
}

/* In dynamics, a point is the mean since the last point. */
static md_status sample(md_measurement *self, const md_measure_context *context, md_error *error) {
    curve *c = self->state;
    const md_backend *backend = context->backend;
    md_matrix deformation = md_cell_deformation(&c->reference_cell, &backend->cell);
    if (md_stage_minimizes(context->stage))
        return add_point(self, context, deformation, md_context_pressure(backend), error);

    double time = (double)(context->elapsed - self->last_sample) * context->stage->timestep;
    md_matrix mean = md_matrix_scale(
        1 / time, md_matrix_add(backend->integrator_state.barostat.impulse, -1, c->integral));
    md_matrix middle = md_matrix_scale(0.5, md_matrix_add(deformation, 1, c->deformation));
    c->integral = backend->integrator_state.barostat.impulse;
    c->deformation = deformation;
    return add_point(self, context, middle, mean, error);
}

/* The slope at zero strain of a parabola through the first points. A compressed sheet that has
 * buckled shows no modulus, so those points are left out. */
static md_status first_slope(const md_measurement *self, const md_measure_context *context,
                             size_t column, double *slope, md_error *error) {
    const curve *c = self->state;
    const md_table *table = &self->table;
    md_fit fit = {STRAIN, column, 0, 0, 3, {0, 1, 2}};
    size_t unbroken = c->peak.fractured ? c->peak.peak_row + 1 : table->rows;
    if (direction_of(context->stage) < 0 && *context->buckled_in != MD_UNSET &&
        (size_t)*context->buckled_in < unbroken)
        unbroken = (size_t)*context->buckled_in;
    while (fit.end < unbroken &&
           (fit.end < 3 || fabs(md_table_row(table, fit.end)[STRAIN]) < FITTED_STRAIN + 1e-9))
        fit.end++;
    fit.terms = fit.end < 3 ? 2 : 3;
    double coefficient[3];
    MD_TRY(md_fit_solve(&fit, table, coefficient, error));
    *slope = coefficient[1];
    return MD_OK;
}

/* For a curve with too few points to fit, as when a compressed sheet buckles at once. */
static void add_undefined_slopes(const md_measure_context *context, bool has_lateral) {
    md_results_add_undefined(context->results, "modulus", "GPa");
    if (!isnan(md_context_thickness(context)))
        md_results_add_undefined(context->results, "modulus_2d", "N/m");
    if (has_lateral)
        md_results_add_undefined(context->results, "poisson_ratio", "");
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    const curve *c = self->state;
    const md_table *table = &self->table;
    md_results *results = context->results;
    bool tension = md_stage_loaded_component(context->stage) < 3;
    bool has_lateral = tension && md_stage_frees_cell(context->stage);
    double modulus = NAN, lateral = NAN;
    MD_TRY(first_slope(self, context, NOMINAL, &modulus, error));
    if (has_lateral)
        MD_TRY(first_slope(self, context, LATERAL, &lateral, error));

    const double *highest = md_table_row(table, c->peak.peak_row);
    const double *peak = c->failure_row ? md_table_row(table, c->failure_row) : highest;
    if (peak != highest)
        md_warn(context->options,
                "stage \"%s\": the strength is that of the first peak. Later the stress rose "
                "again, to %.4g GPa, as bonds caught in the switching region make it do",
                context->stage->name, highest[NOMINAL]);
    md_context_add_stress(context, "modulus", modulus);
    md_results_add_number(results, "poisson_ratio", "", -lateral);
    if (isnan(modulus))
        add_undefined_slopes(context, has_lateral);
    md_context_add_stress(context, "strength", peak[NOMINAL]);
    md_context_add_stress(context, "true_strength", peak[TRUE_STRESS]);
    md_results_add_number(results, "failure_strain", "", peak[STRAIN]);
    md_results_add_number(results, "fractured", "", c->peak.fractured);
    md_results_add_column(results, "strain", "", table, STRAIN, 1);
    md_results_add_column(results, "true_strain", "", table, TRUE_STRAIN, 1);
    md_results_add_column(results, "lateral_strain", "", table, LATERAL, 1);
    md_context_add_stresses(context, "nominal_stress", table, NOMINAL);
    md_context_add_stresses(context, "true_stress", table, TRUE_STRESS);
    return MD_OK;
}

static bool is_valid(const md_measurement *self, const md_measure_context *context) {
    (void)context;
    const curve *c = self->state;
    return md_peak_is_valid(&c->peak, self) && c->failure_row <= c->peak.peak_row;
}

const md_measure_kind md_measure_loading = {
    .name = "loading",
    .applies = applies,
    .state_bytes = sizeof(curve),
    .fields = FIELDS,
    .columns = COLUMNS,
    .is_valid = is_valid,
    .begin = begin,
    .sample = sample,
    .finish = finish,
};
