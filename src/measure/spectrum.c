/* The heat current and the kinetic energy by frequency, from velocity and virial samples. */
#include "measure/spectrum.h"

#include "base/memory.h"
#include "measure/fft_window.h"
#include "measure/free_paths.h"
#include "measure/heat.h"
#include "measure/heat_flow.h"

#include <stdio.h>

enum {
    FREQUENCY,
    SUMS,
    KINETIC = SUMS + MD_WINDOW_KINETIC,
    CURRENT = SUMS + MD_WINDOW_CURRENT,
    PART = SUMS + MD_WINDOW_SUMS,
    COLUMNS
};

/* Over time, the same heat crosses every slab, so a thin one serves: this wide, in angstrom, or
 * enough for so many atoms. */
static const double THINNEST_SLAB = 8, SLAB_ATOMS = 500;

static const double MOST_SAMPLED = 1e9; /* numbers */

typedef struct {
    int64_t windows;
    double temperatures; /* summed over the windows */
} accumulators;

static const md_stored_field FIELDS[] = {
    {"windows", MD_SCALAR(accumulators, windows), .required = true, MD_COUNT_RANGE},
    {"temperature_sum", MD_SCALAR(accumulators, temperatures)},
    {0},
};

static bool applies(const md_stage *stage) {
    return stage->measure.spectrum.points != MD_UNSET;
}

static bool uses_hnemd(const md_stage *stage) {
    return md_measure_hnemd.applies(stage);
}

static bool uses_nemd(const md_stage *stage) {
    return md_measure_nemd.applies(stage);
}

static int stride_of(const md_stage *stage) {
    double period = MD_THZ_PER_INVERSE_FS / stage->measure.spectrum.max_frequency;
    return (int)fmin(fmax(period / 2 / stage->timestep, 1), 1e6);
}

/* Sets the direction of the sampled current, and returns where along it the slab lies. */
static double place_slab(const md_measure_context *context, md_samples *samples, double *length) {
    const md_stage *stage = context->stage;
    const md_system *system = context->system;
    if (uses_nemd(stage)) {
        md_heat_flow flow = md_heat_flow_find(context, context->integrator);
        samples->direction[flow.axis] = flow.sign;
        *length = flow.length;
        return flow.sign * flow.middle;
    }
    int first = context->periodicity->inside[0] ? 0 : context->periodicity->inside[1] ? 1 : 2;
    for (int c = 0; c < 3; c++)
        samples->direction[c] = uses_hnemd(stage)
                                    ? stage->measure.drive[c] / md_norm(stage->measure.drive)
                                    : context->periodicity->axis[first][c];
    double low = INFINITY, high = -INFINITY, r[3];
    for (int i = 0; i < system->count; i++) {
        md_gather(system->position, i, r);
        low = fmin(low, md_dot(r, samples->direction));
        high = fmax(high, md_dot(r, samples->direction));
    }
    *length = high - low;
    return (low + high) / 2;
}

/* Counts the atoms to sample, and fills in samples->slot unless that is NULL. */
static void choose_atoms(const md_measure_context *context, md_samples *samples) {
    const char *group = context->stage->measure.spectrum.group;
    uint32_t bit = group ? md_settings_group_bit(context->settings, group) : 0;
    double length = 0, middle = place_slab(context, samples, &length), r[3];
    double width = fmax(THINNEST_SLAB, length * SLAB_ATOMS / context->atoms);
    for (int i = 0; i < context->atoms; i++) {
        md_gather(context->system->position, i, r);
        bool chosen = group ? context->system->groups[i] & bit
                            : 2 * fabs(md_dot(r, samples->direction) - middle) <= width;
        chosen &= uses_nemd(context->stage)
                      ? context->integration_groups[i] == MD_GROUP_FREE
                      : context->integration_groups[i] != MD_GROUP_CONSTRAINED;
        if (samples->slot)
            samples->slot[i] = chosen ? samples->count : -1;
        samples->count += chosen;
    }
}

static md_samples empty_samples(const md_stage *stage) {
    return (md_samples){.stride = stride_of(stage),
                        .rows = 2 * (int)stage->measure.spectrum.points};
}

static md_samples counted_samples(const md_measure_context *context) {
    md_samples samples = empty_samples(context->stage);
    choose_atoms(context, &samples);
    return samples;
}

size_t md_spectrum_window_length(const md_measure_context *context) {
    if (!applies(context->stage))
        return 0;
    md_samples samples = counted_samples(context);
    return md_samples_length(&samples);
}

static md_status check(const md_measure_context *context, md_error *error) {
    const md_stage *stage = context->stage;
    md_samples samples = counted_samples(context);
    if (samples.count == 0)
        return MD_REFUSE(error, "no free atom is left for the spectrum: give it a 'group'");
    if ((double)md_samples_length(&samples) > MOST_SAMPLED)
        return MD_REFUSE(error,
                         "the spectrum's %d atoms and %d samples are over the limit of %g numbers",
                         samples.count, samples.rows, MOST_SAMPLED);
    if (stage->steps > 0 && stage->steps < (int64_t)samples.rows * samples.stride)
        md_warn(context->options,
                "stage \"%s\" is too short for a spectrum, which takes %.0f steps", stage->name,
                (double)samples.rows * samples.stride);
    const md_result *frequency = NULL, *conductance = NULL;
    if (stage->measure.spectrum.ballistic &&
        !md_free_paths_find(context->ballistic, &frequency, &conductance))
        return MD_REFUSE(
            error, "%s has no conductance_spectrum: it must be the output of nemd with a spectrum",
            stage->measure.spectrum.ballistic);
    return MD_OK;
}

static md_status request_sums(const md_measure_context *context, md_integrator *integrator,
                              md_error *error) {
    md_samples *samples = &integrator->samples;
    *samples = empty_samples(context->stage);
    if (integrator->current_groups == 0)
        md_heat_request_sums(context, integrator, ~(1U << MD_GROUP_CONSTRAINED));
    MD_TRY(MD_ALLOCATE(samples->slot, context->atoms, error));
    choose_atoms(context, samples);
    return MD_ALLOCATE(samples->value, md_samples_length(samples), error);
}

static md_status begin(md_measurement *self, const md_measure_context *context, md_error *error) {
    const md_samples *samples = &context->integrator->samples;
    self->every = (int64_t)samples->rows * samples->stride;
    double spacing = MD_THZ_PER_INVERSE_FS / ((double)self->every * context->stage->timestep);
    for (int k = 0; k <= samples->rows / 2; k++)
        MD_TRY(md_table_add(&self->table, (double[COLUMNS]){k * spacing}, error));
    return MD_OK;
}

/* An FFT window that the stage's end leaves unfilled is not used. */
static md_status sample(md_measurement *self, const md_measure_context *context, md_error *error) {
    accumulators *t = self->state;
    if (context->elapsed - self->last_sample < self->every)
        return MD_OK;
    t->windows++;
    t->temperatures += context->now->temperature;
    return md_fft_window_add(&self->work, context, &self->table, SUMS, error);
}

/* Adds <name> from a column, and its parts from that and the next. */
static void add_spectrum(md_table *table, const md_measure_context *context, const char *name,
                         const char *unit, size_t column, double factor) {
    char part[64];
    md_results_add_column(context->results, name, unit, table, column, factor);
    if (!md_heat_has_plane(context))
        return;
    for (size_t k = 0; k < table->rows; k++)
        md_table_row(table, k)[PART] =
            md_table_row(table, k)[column] - md_table_row(table, k)[column + 1];
    snprintf(part, sizeof part, "%s_in_plane", name);
    md_results_add_column(context->results, part, unit, table, PART, factor);
    snprintf(part, sizeof part, "%s_out_of_plane", name);
    md_results_add_column(context->results, part, unit, table, column + 1, factor);
}

/* Runs after the stage's other measurements, whose results it uses. */
static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    const accumulators *t = self->state;
    md_table *table = &self->table;
    const md_samples *samples = &context->integrator->samples;
    if (t->windows == 0 ||
        !md_heat_is_warm(context, "spectrum", t->temperatures / (double)t->windows))
        return MD_OK;
    double spacing = md_table_row(table, 1)[FREQUENCY], kinetic = 0, windows = (double)t->windows;
    for (size_t k = 0; k < table->rows; k++)
        kinetic += md_table_row(table, k)[KINETIC] *
                   (k == 0 || k + 1 == table->rows ? spacing / 2 : spacing);
    md_results_add_column(context->results, "frequency", "THz", table, FREQUENCY, 1);
    add_spectrum(table, context, "vdos", "1/(THz atom)", KINETIC, 3 / kinetic);

    /* This factor converts the sums to a heat flux per THz. Negative frequencies double it. */
    double volume =
        md_context_volume(context, &context->backend->cell) * samples->count / context->atoms;
    double flux = 2 / (pow(samples->rows, 2) * windows * spacing * volume);
    const md_result *difference =
        md_results_find(context->results, context->stage->name, "temperature_difference");
    if (difference)
        add_spectrum(table, context, "conductance_spectrum", "GW/(m2 K THz)", CURRENT,
                     flux / *difference->values * MD_GW_PER_M2_PER_EV_PER_ANGSTROM2_FS);
    if (!uses_hnemd(context->stage))
        return MD_OK;
    double force = t->temperatures / windows * md_norm(context->stage->measure.drive);
    add_spectrum(table, context, "kappa_spectrum", "W/(m K THz)", CURRENT,
                 flux / force * MD_W_PER_M_PER_EV_PER_ANGSTROM_FS);
    return md_free_paths_add(context, error);
}

static bool is_valid(const md_measurement *self, const md_measure_context *context) {
    const md_samples *samples = &context->integrator->samples;
    return samples->count > 0 && samples->rows > 1 &&
           self->table.rows == (size_t)samples->rows / 2 + 1;
}

const md_measure_kind md_measure_spectrum = {
    .name = "spectrum",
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
    .wait = md_fft_window_wait,
    .release = md_fft_window_destroy,
};
