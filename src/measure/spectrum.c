/* The heat current and the kinetic energy by frequency, from the tapped atoms. */
#include "base/memory.h"
#include "measure/fft_window.h"
#include "measure/free_paths.h"
#include "measure/heat.h"
#include "measure/heat_flow.h"

#include <stdio.h>

enum {
    FREQUENCY,
    SUMS,
    KINETIC = SUMS + MD_SEGMENT_KINETIC,
    CURRENT = SUMS + MD_SEGMENT_CURRENT,
    PART = SUMS + MD_SEGMENT_SUMS,
    COLUMNS
};

/* Over time, the same heat crosses every slab, so a thin one serves: this wide, in angstrom, or
 * enough for so many atoms. */
static const double THINNEST_SLAB = 8, SLAB_ATOMS = 500;

static const double MOST_TAPPED = 1e9; /* numbers */

typedef struct {
    int64_t segments;
    double temperatures; /* their sum */
} tally;

static bool applies(const md_stage *stage) {
    return stage->measure.spectrum.points != MD_UNSET;
}

static bool is_driven(const md_stage *stage) {
    return md_measure_hnemd.applies(stage);
}

static bool is_between_baths(const md_stage *stage) {
    return md_measure_nemd.applies(stage);
}

static int stride_of(const md_stage *stage) {
    double period = MD_THZ_PER_INVERSE_FS / stage->measure.spectrum.max_frequency;
    return (int)fmin(fmax(period / 2 / stage->timestep, 1), 1e6);
}

/* Sets the tap's direction, and returns where along it the slab lies. */
static double aim(const md_scene *scene, md_tap *tap, double *length) {
    const md_stage *stage = scene->stage;
    const md_system *system = scene->system;
    if (is_between_baths(stage)) {
        md_channel channel = md_channel_find(scene, scene->protocol);
        tap->direction[channel.axis] = channel.sign;
        *length = channel.length;
        return channel.sign * channel.middle;
    }
    int first = scene->span->inside[0] ? 0 : scene->span->inside[1] ? 1 : 2;
    for (int c = 0; c < 3; c++)
        tap->direction[c] = is_driven(stage)
                                ? stage->measure.drive[c] / md_norm(stage->measure.drive)
                                : scene->span->axis[first][c];
    double low = INFINITY, high = -INFINITY, r[3];
    for (int i = 0; i < system->count; i++) {
        md_gather(system->position, i, r);
        low = fmin(low, md_dot(r, tap->direction));
        high = fmax(high, md_dot(r, tap->direction));
    }
    *length = high - low;
    return (low + high) / 2;
}

/* Fills in tap->slot, unless that is NULL. */
static void choose_atoms(const md_scene *scene, md_tap *tap) {
    const char *group = scene->stage->measure.spectrum.group;
    uint32_t bit = group ? 1U << md_settings_find_group(scene->settings, group) : 0;
    double length = 0, middle = aim(scene, tap, &length), r[3];
    double width = fmax(THINNEST_SLAB, length * SLAB_ATOMS / scene->atoms);
    for (int i = 0; i < scene->atoms; i++) {
        md_gather(scene->system->position, i, r);
        bool chosen = group ? scene->system->groups[i] & bit
                            : 2 * fabs(md_dot(r, tap->direction) - middle) <= width;
        chosen &= is_between_baths(scene->stage) ? scene->roles[i] == MD_ROLE_FREE
                                                 : scene->roles[i] != MD_ROLE_HELD;
        if (tap->slot)
            tap->slot[i] = chosen ? tap->count : -1;
        tap->count += chosen;
    }
}

static md_tap empty_tap(const md_stage *stage) {
    return (md_tap){.stride = stride_of(stage), .rows = 2 * (int)stage->measure.spectrum.points};
}

static md_status check(const md_scene *scene, md_error *error) {
    const md_stage *stage = scene->stage;
    md_tap tap = empty_tap(stage);
    choose_atoms(scene, &tap);
    if (tap.count == 0)
        return MD_REFUSE(error, "no free atom is left for the spectrum: give it a 'group'");
    if ((double)md_tap_length(&tap) > MOST_TAPPED)
        return MD_REFUSE(error,
                         "the spectrum's %d atoms and %d samples are over the limit of %g numbers",
                         tap.count, tap.rows, MOST_TAPPED);
    if (stage->steps > 0 && stage->steps < (int64_t)tap.rows * tap.stride)
        md_warn(scene->options, "stage \"%s\" is too short for a spectrum, which takes %.0f steps",
                stage->name, (double)tap.rows * tap.stride);
    const md_result *frequency = NULL, *conductance = NULL;
    if (stage->measure.spectrum.ballistic &&
        !md_free_paths_find(scene->ballistic, &frequency, &conductance))
        return MD_REFUSE(
            error, "%s has no conductance_spectrum: it must be the output of nemd with a spectrum",
            stage->measure.spectrum.ballistic);
    return MD_OK;
}

static md_status equip(const md_scene *scene, md_protocol *protocol, md_error *error) {
    md_tap *tap = &protocol->tap;
    *tap = empty_tap(scene->stage);
    if (protocol->current_roles == 0)
        md_heat_equip(scene, protocol, ~(1U << MD_ROLE_HELD));
    MD_TRY(MD_ALLOCATE(tap->slot, scene->atoms, error));
    choose_atoms(scene, tap);
    return MD_ALLOCATE(tap->value, md_tap_length(tap), error);
}

static md_status begin(md_measurement *self, const md_scene *scene, md_error *error) {
    const md_tap *tap = &scene->protocol->tap;
    self->every = (int64_t)tap->rows * tap->stride;
    self->table.width = COLUMNS;
    double spacing = MD_THZ_PER_INVERSE_FS / ((double)self->every * scene->stage->timestep);
    for (int k = 0; k <= tap->rows / 2; k++)
        MD_TRY(md_table_add(&self->table, (double[COLUMNS]){k * spacing}, error));
    return MD_OK;
}

/* A tap that the stage's end leaves unfilled is not used. */
static md_status sample(md_measurement *self, const md_scene *scene, md_error *error) {
    tally *t = self->state;
    if (scene->elapsed - self->last_sample < self->every)
        return MD_OK;
    MD_TRY(md_backend_read_tap(scene->backend, error));
    t->segments++;
    t->temperatures += scene->now->temperature;
    return md_segment_add(scene, &self->table, SUMS, error);
}

/* Adds <name> from a column, and its parts from that and the next. */
static void add_spectrum(md_table *table, const md_scene *scene, const char *name, const char *unit,
                         size_t column, double factor) {
    char part[64];
    md_results_add_column(scene->results, name, unit, table, column, factor);
    if (!md_heat_has_plane(scene))
        return;
    for (size_t k = 0; k < table->rows; k++)
        md_table_row(table, k)[PART] =
            md_table_row(table, k)[column] - md_table_row(table, k)[column + 1];
    snprintf(part, sizeof part, "%s_in_plane", name);
    md_results_add_column(scene->results, part, unit, table, PART, factor);
    snprintf(part, sizeof part, "%s_out_of_plane", name);
    md_results_add_column(scene->results, part, unit, table, column + 1, factor);
}

/* Runs after the stage's other measurements, whose results it uses. */
static md_status finish(md_measurement *self, const md_scene *scene, md_error *error) {
    const tally *t = self->state;
    md_table *table = &self->table;
    const md_tap *tap = &scene->protocol->tap;
    if (t->segments == 0)
        return MD_OK;
    double spacing = md_table_row(table, 1)[FREQUENCY], kinetic = 0, segments = (double)t->segments;
    for (size_t k = 0; k < table->rows; k++)
        kinetic += md_table_row(table, k)[KINETIC] *
                   (k == 0 || k + 1 == table->rows ? spacing / 2 : spacing);
    md_results_add_column(scene->results, "frequency", "THz", table, FREQUENCY, 1);
    add_spectrum(table, scene, "vdos", "1/(THz atom)", KINETIC, 3 / kinetic);

    /* To the heat flux per THz. Negative frequencies double it. */
    double volume = md_scene_volume(scene, &scene->backend->cell) * tap->count / scene->atoms;
    double flux = 2 / (pow(tap->rows, 2) * segments * spacing * volume);
    const md_result *difference =
        md_results_find(scene->results, scene->stage->name, "temperature_difference");
    if (difference)
        add_spectrum(table, scene, "conductance_spectrum", "GW/(m2 K THz)", CURRENT,
                     flux / *difference->values * MD_GW_PER_M2_PER_EV_PER_ANGSTROM2_FS);
    if (!is_driven(scene->stage))
        return MD_OK;
    double force = t->temperatures / segments * md_norm(scene->stage->measure.drive);
    add_spectrum(table, scene, "kappa_spectrum", "W/(m K THz)", CURRENT,
                 flux / force * MD_W_PER_M_PER_EV_PER_ANGSTROM_FS);
    return md_free_paths_add(scene, error);
}

const md_measure_kind md_measure_spectrum = {.applies = applies,
                                             .check = check,
                                             .equip = equip,
                                             .state_bytes = sizeof(tally),
                                             .begin = begin,
                                             .sample = sample,
                                             .finish = finish};
