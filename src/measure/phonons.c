/* The phonon dispersion along a path, and the density of states. */
#include "base/memory.h"
#include "measure/force_constants.h"

#include <string.h>

enum { MOST_SHOWN_MODES = 12, LONGEST_DEFAULT_PATH = 6 };

static const double RELAXED_FORCE = 0.01; /* eV/angstrom */

typedef struct {
    const md_measure_context *context;
    const md_phonon_settings *keys;
    md_force_constants model;
    size_t modes;
    md_table wave;        /* distance along the path, and the three fractions */
    md_table frequencies; /* a row for each wave vector */
    double *row;          /* room for one row of frequencies */
    char *labels, *name;
} calculation;

static bool applies(const md_stage *stage) {
    return stage->measure.phonons.points != MD_UNSET;
}

static md_status check(const md_measure_context *context, md_error *error) {
    const md_phonon_settings *keys = &context->stage->measure.phonons;
    if (context->atoms > MD_MAX_PHONON_ATOMS)
        return MD_REFUSE(error,
                         "phonons are for one period of a structure, and %d atoms are over the "
                         "limit of %d. Graphene's is shape = \"primitive\"; cells = [1, 1];",
                         context->atoms, MD_MAX_PHONON_ATOMS);
    for (int k = 0; k < 3; k++) {
        bool used = keys->mesh[k] > 1;
        for (int p = 0; p < keys->path_count; p++)
            used |= keys->path[p].q[k] != 0;
        if (used && !context->periodicity->cell.periodic[k])
            return MD_REFUSE(error, "phonons cannot travel along %c, which is an open axis",
                             "abc"[k]);
    }
    return MD_OK;
}

/* The default path is G M K G for a hexagonal sheet, and otherwise follows the periodic axes.
 * Returns its number of points. */
static int default_path(const md_cell *cell, md_path_point path[LONGEST_DEFAULT_PATH]) {
    int axis[3], count = 0, length = 0;
    for (int k = 0; k < 3; k++)
        if (cell->periodic[k])
            axis[count++] = k;
    path[length++] = (md_path_point){.label = "G"};
    if (count == 0)
        return length;
    const double *a = cell->vector[axis[0]], *b = cell->vector[axis[count > 1]];
    double cosine = md_dot(a, b) / md_dot(a, a);
    bool hexagonal =
        count == 2 && fabs(md_norm(b) / md_norm(a) - 1) < 1e-3 && fabs(fabs(cosine) - 0.5) < 1e-3;
    path[length] = (md_path_point){.label = hexagonal ? "M" : "X"};
    path[length++].q[axis[0]] = 0.5;
    if (count == 1)
        return length;
    path[length] = (md_path_point){.label = hexagonal ? "K" : "S"};
    path[length].q[axis[0]] = !hexagonal ? 0.5 : cosine > 0 ? 2.0 / 3 : 1.0 / 3;
    path[length++].q[axis[1]] = hexagonal ? 1.0 / 3 : 0.5;
    if (!hexagonal) {
        path[length] = (md_path_point){.label = "Y"};
        path[length++].q[axis[1]] = 0.5;
    }
    path[length++] = path[0];
    if (count == 3) {
        path[length] = (md_path_point){.label = "Z"};
        path[length++].q[axis[2]] = 0.5;
    }
    return length;
}

static md_status add_wave(calculation *calc, const double fractions[3], md_error *error) {
    double wave[4] = {0, fractions[0], fractions[1], fractions[2]};
    if (calc->wave.rows > 0) {
        const double *last = md_table_row(&calc->wave, calc->wave.rows - 1);
        double step[3];
        md_force_constants_wave(&calc->model,
                                (double[]){wave[1] - last[1], wave[2] - last[2], wave[3] - last[3]},
                                step);
        wave[0] = last[0] + md_norm(step);
    }
    MD_TRY(md_heed_stop(calc->context->options, error));
    MD_TRY(md_force_constants_solve(&calc->model, fractions, calc->row, error));
    MD_TRY(md_table_add(&calc->wave, wave, error));
    return md_table_add(&calc->frequencies, calc->row, error);
}

static md_status add_path_segment(calculation *calc, const md_path_point *path, int p,
                                  md_error *error) {
    for (int64_t k = p ? 1 : calc->keys->points; k <= calc->keys->points; k++) {
        double fraction = (double)k / (double)calc->keys->points, q[3];
        for (int c = 0; c < 3; c++)
            q[c] = fraction * path[p].q[c] + (1 - fraction) * path[p ? p - 1 : 0].q[c];
        MD_TRY(add_wave(calc, q, error));
    }
    MD_TRY(md_string_set(&calc->labels, error, "%s%s%s", p ? calc->labels : "", p ? "\n" : "",
                         path[p].label));
    for (int earlier = 0; earlier < p; earlier++)
        if (strcmp(path[earlier].label, path[p].label) == 0)
            return MD_OK;
    MD_TRY(md_string_set(&calc->name, error, "frequencies_at_%s", path[p].label));
    md_results_add(calc->context->results,
                   (md_result){.name = calc->name,
                               .unit = "THz",
                               .rank = 1,
                               .shape = {calc->modes},
                               .values = calc->row,
                               .headline = calc->modes <= MOST_SHOWN_MODES});
    return MD_OK;
}

static md_status add_dispersion(calculation *calc, md_error *error) {
    md_path_point default_points[LONGEST_DEFAULT_PATH];
    const md_path_point *path = calc->keys->path_count ? calc->keys->path : default_points;
    int length = calc->keys->path_count ? calc->keys->path_count
                                        : default_path(&calc->model.cell, default_points);
    for (int p = 0; p < length; p++)
        MD_TRY(add_path_segment(calc, path, p, error));
    md_results *results = calc->context->results;
    md_results_add(results, (md_result){.name = "path_labels", .text = calc->labels});
    md_results_add_column(results, "path_distance", "1/Angstrom", &calc->wave, 0, 1);
    md_results_add(results, (md_result){.name = "dispersion",
                                        .unit = "THz",
                                        .rank = 2,
                                        .shape = {calc->frequencies.rows, calc->modes},
                                        .values = calc->frequencies.value});
    return MD_OK;
}

/* The default mesh is evenly spaced, and as fine as a few seconds of computing allow. */
static void choose_mesh(const calculation *calc, int64_t mesh[3]) {
    const md_cell *cell = &calc->model.cell;
    int periodic = md_cell_periodic_count(cell);
    double waves = fmin(periodic == 1 ? 2000 : 20000, 2e9 / pow((double)calc->modes, 3));
    double side = pow(waves * md_cell_periodic_size(cell), 1.0 / fmax(periodic, 1));
    for (int k = 0; k < 3; k++)
        mesh[k] = calc->keys->mesh[0] != MD_UNSET ? calc->keys->mesh[k]
                  : cell->periodic[k]             ? (int64_t)ceil(side / md_norm(cell->vector[k]))
                                                  : 1;
}

static md_status solve_mesh(calculation *calc, md_error *error) {
    int64_t mesh[3];
    choose_mesh(calc, mesh);
    calc->frequencies.rows = 0;
    for (int64_t n = 0; n < mesh[0] * mesh[1] * mesh[2]; n++) {
        const int64_t index[3] = {n % mesh[0], n / mesh[0] % mesh[1], n / mesh[0] / mesh[1]};
        double q[3];
        for (int k = 0; k < 3; k++)
            q[k] = ((double)index[k] + 0.5) / (double)mesh[k] - 0.5;
        MD_TRY(md_heed_stop(calc->context->options, error));
        MD_TRY(md_force_constants_solve(&calc->model, q, calc->row, error));
        MD_TRY(md_table_add(&calc->frequencies, calc->row, error));
    }
    return MD_OK;
}

/* Each mode adds a Gaussian. The density of states integrates to 3 per atom. */
static md_status add_density(const calculation *calc, md_table *density, md_error *error) {
    const double *found = calc->frequencies.value, width = calc->keys->smearing,
                 spacing = width / 4;
    size_t count = calc->frequencies.rows * calc->modes, reach = 20;
    double lowest = 0, highest = 0;
    for (size_t k = 0; k < count; k++) {
        lowest = fmin(lowest, found[k]);
        highest = fmax(highest, found[k]);
    }
    size_t bins = (size_t)((highest - lowest) / spacing) + 2 * reach + 2;
    for (size_t b = 0; b < bins; b++)
        MD_TRY(md_table_add(density, (double[]){lowest + ((double)b - (double)reach) * spacing, 0},
                            error));
    for (size_t k = 0; k < count; k++)
        for (size_t b = 0; b <= 2 * reach; b++) {
            double *bin = md_table_row(density, (size_t)((found[k] - lowest) / spacing) + b);
            bin[1] += exp(-pow((bin[0] - found[k]) / width, 2) / 2);
        }
    md_results_add_column(calc->context->results, "dos_frequency", "THz", density, 0, 1);
    md_results_add_column(calc->context->results, "dos", "1/(THz atom)", density, 1,
                          3 / (sqrt(2 * M_PI) * width * (double)count));
    return MD_OK;
}

static md_status compute(calculation *calc, md_table *density, md_error *error) {
    MD_TRY(MD_ALLOCATE(calc->row, calc->modes, error));
    MD_TRY(md_force_constants_find(&calc->model, calc->context, error));
    if (calc->model.largest_force > RELAXED_FORCE)
        md_warn(
            calc->context->options,
            "stage \"%s\": phonons are taken where forces reach %.2g eV/angstrom. Minimise first",
            calc->context->stage->name, calc->model.largest_force);
    MD_TRY(add_dispersion(calc, error));
    MD_TRY(solve_mesh(calc, error));
    return add_density(calc, density, error);
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    size_t modes = 3 * (size_t)context->atoms;
    calculation calc = {.context = context,
                        .keys = &context->stage->measure.phonons,
                        .modes = modes,
                        .wave.width = 4,
                        .frequencies.width = modes};
    self->table.width = 2;
    md_status status = compute(&calc, &self->table, error);
    md_force_constants_destroy(&calc.model);
    free(calc.wave.value);
    free(calc.frequencies.value);
    free(calc.row);
    free(calc.labels);
    free(calc.name);
    return status;
}

const md_measure_kind md_measure_phonons = {
    .name = "phonons",
    .applies = applies,
    .check = check,
    .finish = finish,
};
