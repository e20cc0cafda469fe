#include "measure/free_paths.h"

#include "measure/heat.h"

#include <stdlib.h>

enum { PATH, LENGTH = 0, KAPPA };

static const double SHORTEST = 100; /* angstrom */
static const int DECADES = 6, PER_DECADE = 10;

/* W/(m K) over GW/(m^2 K) is a nanometre. */
static const double ANGSTROM_PER_RATIO = 10;

bool md_free_paths_find(const md_results *results, const md_result **frequency,
                        const md_result **conductance) {
    *conductance = md_results_find(results, NULL, "conductance_spectrum");
    *frequency = *conductance ? md_results_find(results, (*conductance)->stage, "frequency") : NULL;
    return *frequency && (*frequency)->shape[0] > 1 &&
           (*frequency)->shape[0] == (*conductance)->shape[0];
}

/* Interpolates linearly between evenly spaced frequencies that start at 0. */
static double interpolate(const md_result *frequency, const md_result *values, double at) {
    double place = at / frequency->values[1];
    if (!(place >= 0 && place < (double)frequency->shape[0] - 1))
        return 0;
    size_t below = (size_t)place;
    return values->values[below] +
           (place - (double)below) * (values->values[below + 1] - values->values[below]);
}

/* kappa(L) is the integral of kappa(f) / (1 + path(f) / L). Where noise has left no path, a
 * frequency adds nothing. */
static double kappa_at(double length, const md_result *frequency, const md_result *kappa,
                       const md_table *paths) {
    double sum = 0;
    for (size_t k = 0; k < paths->rows; k++) {
        double path = md_table_row(paths, k)[PATH],
               weight = k == 0 || k + 1 == paths->rows ? 0.5 : 1;
        sum += isnan(path) ? 0 : weight * kappa->values[k] / (1 + path / length);
    }
    return sum * frequency->values[1];
}

static md_status tabulate(const md_measure_context *context, const md_result *g_frequency,
                          const md_result *g, md_table *paths, md_table *lengths, md_error *error) {
    const md_result *frequency =
        md_results_find(context->results, context->stage->name, "frequency");
    const md_result *kappa =
        md_results_find(context->results, context->stage->name, "kappa_spectrum");
    for (size_t k = 0; kappa && k < kappa->shape[0]; k++) {
        double ballistic = interpolate(g_frequency, g, frequency->values[k]);
        double path = kappa->values[k] > 0 && ballistic > 0
                          ? ANGSTROM_PER_RATIO * kappa->values[k] / ballistic
                          : NAN;
        MD_TRY(md_table_add(paths, &path, error));
    }
    for (int k = 0; kappa && k <= DECADES * PER_DECADE; k++) {
        double length = SHORTEST * pow(10, (double)k / PER_DECADE);
        MD_TRY(md_table_add(lengths, (double[]){length, kappa_at(length, frequency, kappa, paths)},
                            error));
    }
    return MD_OK;
}

md_status md_free_paths_add(const md_measure_context *context, md_error *error) {
    const md_result *frequency = NULL, *conductance = NULL;
    if (!md_free_paths_find(context->stage->measure.spectrum.ballistic ? context->ballistic
                                                                       : context->results,
                            &frequency, &conductance))
        return MD_OK;
    md_table paths = {.width = 1}, lengths = {.width = 2};
    md_status status = tabulate(context, frequency, conductance, &paths, &lengths, error);
    md_results_add_column(context->results, "mean_free_path", "Angstrom", &paths, PATH, 1);
    md_results_add_column(context->results, "sample_length", "Angstrom", &lengths, LENGTH, 1);
    md_results_add_column(context->results, "kappa_of_length", MD_KAPPA_UNIT, &lengths, KAPPA, 1);
    free(paths.value);
    free(lengths.value);
    return status;
}
