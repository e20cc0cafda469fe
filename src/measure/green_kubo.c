/* Conductivity at equilibrium: kappa = 1 / (kB T^2 V) times the integral of <J(0) J(t)>.
 *
 * J is the mean over windows of many steps. That smooths the correlation, by a triangle, and leaves
 * its integral as it is. So optical vibrations need not be resolved, and the memory is one row a
 * lag. */
#include "measure/heat.h"

#include <stdio.h>
#include <string.h>

/* Row k of the table has the heat current of k windows ago, along the periodic directions, and the
 * sums for lag k. */
enum {
    PAST,
    PAST_OUT_OF_PLANE = PAST + 3,
    PAIRS = PAST_OUT_OF_PLANE + 3,
    PRODUCT, /* for each axis; then for the parts, as means over the axes */
    IN_PLANE = PRODUCT + 3,
    OUT_OF_PLANE,
    ALL,
    LAG,
    COLUMNS
};

/* The blocks' series: each window's part of the integral for the columns from PRODUCT on, and then
 * these. */
enum { LATE = ALL - PRODUCT + 1, TEMPERATURE, VOLUME };

/* For a reliable error, a run must be this many times as long as the longest lag. */
static const int64_t FEWEST_CORRELATION_TIMES = 20;

typedef struct {
    double integral[6];
    int64_t windows;
    md_blocks blocks;
} accumulators;

static const md_stored_field FIELDS[] = {
    {"heat_current_integral", MD_VECTOR(accumulators, integral)},
    {"windows", MD_SCALAR(accumulators, windows), .required = true, MD_COUNT_RANGE},
    {"blocks", MD_STRUCT(accumulators, blocks, md_blocks_fields)},
    {0},
};

static bool applies(const md_stage *stage) {
    return !isnan(stage->measure.correlation_time);
}

static md_status check(const md_measure_context *context, md_error *error) {
    if (context->periodicity->count == 0)
        return MD_REFUSE(error, "Green-Kubo needs a periodic axis, and every axis is open");
    if (context->stage->measure.correlation_time < context->stage->timestep)
        return MD_REFUSE(error,
                         "green_kubo.correlation_time is in fs, and must be a timestep or more");
    return md_heat_check(context, error);
}

static md_status request_sums(const md_measure_context *context, md_integrator *integrator,
                              md_error *error) {
    (void)error;
    md_heat_request_sums(context, integrator, ~(1U << MD_GROUP_CONSTRAINED));
    return MD_OK;
}

static md_status begin(md_measurement *self, const md_measure_context *context, md_error *error) {
    const md_measure_settings *keys = &context->stage->measure;
    double steps = keys->correlation_time / context->stage->timestep;
    self->every = llround(fmax(steps / (double)keys->lags, 1));
    ((accumulators *)self->state)->blocks.length = 1;
    for (int64_t lag = 0; lag <= llround(steps / (double)self->every); lag++)
        MD_TRY(md_table_add(&self->table, (double[COLUMNS]){[LAG] = (double)(lag * self->every)},
                            error));
    return MD_OK;
}

static void push_current(md_table *table, const md_periodicity *periodicity,
                         const md_current *current) {
    for (size_t lag = table->rows - 1; lag > 0; lag--)
        memcpy(md_table_row(table, lag), md_table_row(table, lag - 1), PAIRS * sizeof(double));
    for (int k = 0; k < 3; k++) {
        table->value[PAST + k] =
            periodicity->inside[k] * md_dot(periodicity->axis[k], current->all);
        table->value[PAST_OUT_OF_PLANE + k] =
            periodicity->inside[k] * md_dot(periodicity->axis[k], current->out_of_plane);
    }
}

/* Adds this window's products at one lag to that row, and with a weight to `integrand`. */
static void correlate(const double *now, double *then, int axes, double weight, double *integrand) {
    double product[COLUMNS] = {0};
    for (int k = 0; k < 3; k++) {
        product[PRODUCT + k] = now[PAST + k] * then[PAST + k];
        product[IN_PLANE] += (now[PAST + k] - now[PAST_OUT_OF_PLANE + k]) *
                             (then[PAST + k] - then[PAST_OUT_OF_PLANE + k]) / axes;
        product[OUT_OF_PLANE] += now[PAST_OUT_OF_PLANE + k] * then[PAST_OUT_OF_PLANE + k] / axes;
        product[ALL] += product[PRODUCT + k] / axes;
    }
    then[PAIRS]++;
    for (int c = PRODUCT; c <= ALL; c++) {
        then[c] += product[c];
        integrand[c - PRODUCT] += weight * product[c];
    }
}

static md_estimate estimate_of(const md_measurement *self, int series) {
    const accumulators *t = self->state;
    md_estimate estimate = md_blocks_estimate(&t->blocks, series);
    estimate.reliable &= t->windows >= FEWEST_CORRELATION_TIMES * (int64_t)self->table.rows;
    return estimate;
}

/* A window that the stage's end cuts short is left out, unless it is the only one. */
static md_status sample(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    accumulators *t = self->state;
    md_table *table = &self->table;
    int64_t steps = context->elapsed - self->last_sample;
    if (steps < self->every && t->windows > 0)
        return MD_OK;
    md_current current = md_heat_current(self, context, t->integral);
    push_current(table, context->periodicity, &current);

    double values[MD_BLOCKS_SERIES] = {[TEMPERATURE] = context->now->temperature,
                                       [VOLUME] =
                                           md_context_volume(context, &context->backend->cell)};
    double window = (double)steps * context->stage->timestep;
    for (size_t lag = 0; lag < table->rows && lag <= (size_t)t->windows; lag++) {
        double weight = lag == 0 || lag + 1 == table->rows ? window / 2 : window;
        double before = values[ALL - PRODUCT];
        correlate(table->value, md_table_row(table, lag), context->periodicity->count, weight,
                  values);
        values[LATE] += 2 * lag > table->rows ? values[ALL - PRODUCT] - before : 0;
    }
    t->windows++;
    md_blocks_add(&t->blocks, values, 1);
    self->stop_early = md_heat_check_is_due(context, self) &&
                       md_heat_meets_target(context, estimate_of(self, ALL - PRODUCT));
    return MD_OK;
}

/* Turns a column of sums into the running integral of their means, and returns its end. */
static double integrate(md_table *table, int column, double window) {
    double integral = 0, last = 0;
    for (size_t lag = 0; lag < table->rows; lag++) {
        double *row = md_table_row(table, lag), mean = row[column] / row[PAIRS];
        row[column] = integral += lag > 0 ? (last + mean) * window / 2 : 0;
        last = mean;
    }
    return table->rows > 1 ? integral : last * window / 2;
}

static void add_parts(md_measurement *self, const md_measure_context *context, double factor,
                      double window) {
    static const char *const NAMES[] = {"xx", "yy", "zz", "in_plane", "out_of_plane"};
    for (int c = 0; c < ALL - PRODUCT; c++) {
        if (c < 3 ? !context->periodicity->inside[c] : !md_heat_has_plane(context))
            continue;
        char running[64];
        snprintf(running, sizeof running, "running_kappa_%s", NAMES[c]);
        md_results_add_estimate(context->results, running + strlen("running_"), MD_KAPPA_UNIT,
                                factor * integrate(&self->table, PRODUCT + c, window),
                                factor * estimate_of(self, c).error);
        md_results_add_column(context->results, running, MD_KAPPA_UNIT, &self->table,
                              (size_t)PRODUCT + (size_t)c, factor);
    }
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    const accumulators *t = self->state;
    md_table *table = &self->table;
    md_estimate kappa = estimate_of(self, ALL - PRODUCT), late = estimate_of(self, LATE);
    double temperature = estimate_of(self, TEMPERATURE).mean;
    if (!md_heat_is_warm(context, "conductivity", temperature))
        return MD_OK;
    double factor = MD_W_PER_M_PER_EV_PER_ANGSTROM_FS /
                    (MD_BOLTZMANN * temperature * temperature * estimate_of(self, VOLUME).mean);
    double window = fmin((double)self->every, (double)context->elapsed) * context->stage->timestep;
    if (late.reliable && late.mean > 3 * late.error + 0.05 * kappa.mean)
        md_warn(context->options,
                "stage \"%s\": the running conductivity has not levelled off, so kappa is too low. "
                "Lengthen green_kubo.correlation_time",
                context->stage->name);

    table->rows = table->rows < (size_t)t->windows ? table->rows : (size_t)t->windows;
    for (size_t lag = 0; lag < table->rows; lag++)
        md_table_row(table, lag)[PAST] =
            md_table_row(table, lag)[ALL] / md_table_row(table, lag)[PAIRS];
    kappa.mean = integrate(table, ALL, window);
    md_heat_add_kappa(context, md_estimate_scale(kappa, factor));
    md_results_add_column(context->results, "time", "fs", table, LAG, context->stage->timestep);
    md_results_add_column(context->results, "autocorrelation", "(eV Angstrom/fs)2", table, PAST, 1);
    md_results_add_column(context->results, "running_kappa", MD_KAPPA_UNIT, table, ALL, factor);
    add_parts(self, context, factor, window);
    return MD_OK;
}

static bool is_valid(const md_measurement *self, const md_measure_context *context) {
    (void)context;
    const accumulators *t = self->state;
    return md_blocks_are_valid(&t->blocks) && t->windows == t->blocks.steps && self->table.rows > 0;
}

const md_measure_kind md_measure_green_kubo = {
    .name = "green_kubo",
    .applies = applies,
    .check = check,
    .request_sums = request_sums,
    .state_bytes = sizeof(accumulators),
    .fields = FIELDS,
    .columns = COLUMNS,
    .is_valid = is_valid,
    .begin = begin,
    .sample = sample,
    .finish = finish,
};
