#include "jobs/average.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* A sweep's table shows these results, from the last stage that has any of them. */
static const char *const SHOWN[] = {
    "kappa",          "conductance",      "modulus",          "strength",     "failure_strain",
    "youngs_modulus", "lattice_constant", "potential_energy", "twist_angle",  "spacing",
    "corrugation",    "binding_energy",   "lost_atoms",       "non_hexagons", NULL};

static bool is_error(const md_result *result) {
    size_t length = strlen(result->name), suffix = strlen("_error");
    return result->rank == 0 && length > suffix &&
           strcmp(result->name + length - suffix, "_error") == 0;
}

/* NaN if there is none. */
static double number_of(const md_results *results, const char *stage, const char *name) {
    const md_result *found = md_results_find(results, stage, name);
    return found && found->rank == 0 ? *found->values : NAN;
}

static const md_results *first_filled(const md_results *sets, int count) {
    for (int k = 0; k < count; k++)
        if (sets[k].count > 0)
            return &sets[k];
    return sets;
}

/* A few replicas may agree by chance, so the error is then at least what their own errors give. */
static void average_number(const md_results *replicas, int count, const md_result *like,
                           double *each, md_results *averaged) {
    char name[128];
    double found = 0, mean = 0, squares = 0, own_variance = 0;
    snprintf(name, sizeof name, "%s_error", like->name);
    for (int r = 0; r < count; r++) {
        each[r] = number_of(&replicas[r], like->stage, like->name);
        if (isnan(each[r]))
            continue;
        double from_mean = each[r] - mean;
        mean += from_mean / ++found;
        squares += from_mean * (each[r] - mean);
        own_variance += pow(number_of(&replicas[r], like->stage, name), 2);
    }
    double error = sqrt(squares / (found - 1) / found);
    if (found < MD_ENOUGH_REPLICAS)
        error = fmax(error, sqrt(own_variance) / found);
    error = found > 0 && (error > 0 || !isnan(own_variance)) ? error : NAN;
    if (found > 0)
        md_results_add_estimate(averaged, like->name, like->unit, mean, error);
    else
        md_results_add_undefined(averaged, like->name, like->unit);
    if (isnan(error) && md_results_find(first_filled(replicas, count), like->stage, name))
        md_results_add_undefined(averaged, name, like->unit);
    snprintf(name, sizeof name, "%s_replicas", like->name);
    md_results_add(
        averaged,
        (md_result){
            .name = name, .unit = like->unit, .rank = 1, .shape = {(size_t)count}, .values = each});
}

/* The grid that a running series is on depends on where its replica stopped. */
static bool same_grid(const md_results *a, const md_results *b, const char *stage) {
    const md_result *x = md_results_find(a, stage, "time"), *y = md_results_find(b, stage, "time");
    return !x || !y || x->values[0] == y->values[0];
}

/* Averages a series on the first replica's grid, as far as every replica has it. */
static md_status average_series(const md_results *replicas, int count, const md_results *first,
                                md_result like, md_results *averaged, md_error *error) {
    size_t length = md_result_length(&like);
    double *mean = NULL, found = 0;
    MD_TRY(MD_ALLOCATE(mean, length, error));
    for (int r = 0; r < count; r++) {
        const md_result *one = md_results_find(&replicas[r], like.stage, like.name);
        if (!one || one->shape[1] != like.shape[1] || !same_grid(first, &replicas[r], like.stage))
            continue;
        like.shape[0] = one->shape[0] < like.shape[0] ? one->shape[0] : like.shape[0];
        found++;
        for (size_t k = 0; k < md_result_length(&like); k++)
            mean[k] += (one->values[k] - mean[k]) / found;
    }
    like.values = mean;
    md_results_add(averaged, like);
    free(mean);
    return MD_OK;
}

md_status md_average_replicas(const md_results *replicas, int count, const md_settings *settings,
                              md_results *averaged, md_error *error) {
    const md_results *first = first_filled(replicas, count);
    double *each = NULL;
    md_status status = MD_ALLOCATE(each, count, error);
    for (int s = 0; s < settings->stage_count; s++) {
        averaged->stage = settings->stages[s].name;
        size_t start = 0, length = md_results_of_stage(first, averaged->stage, &start);
        for (size_t k = start; k < start + length && status == MD_OK; k++) {
            const md_result *like = &first->item[k];
            if (is_error(like))
                continue;
            if (like->rank == 0)
                average_number(replicas, count, like, each, averaged);
            else
                status = average_series(replicas, count, first, *like, averaged, error);
        }
    }
    free(each);
    return status == MD_OK ? md_results_status(averaged, error) : status;
}

static bool is_shown(const md_result *result) {
    for (int k = 0; SHOWN[k]; k++)
        if (strcmp(result->name, SHOWN[k]) == 0)
            return true;
    return false;
}

md_status md_average_sweep(const md_results *values, int count, md_results *sweep,
                           md_error *error) {
    const md_results *first = first_filled(values, count);
    const char *last_stage = "";
    for (size_t k = 0; k < first->count; k++)
        last_stage = is_shown(&first->item[k]) ? first->item[k].stage : last_stage;
    double *each = NULL;
    MD_TRY(MD_ALLOCATE(each, count, error));
    for (size_t k = 0; k < first->count; k++) {
        md_result series = first->item[k];
        if (series.rank > 0)
            continue;
        for (int v = 0; v < count; v++)
            each[v] = number_of(&values[v], series.stage, series.name);
        series.rank = 1;
        series.shape[0] = (size_t)count;
        series.values = each;
        series.headline = is_shown(&series) && strcmp(series.stage, last_stage) == 0;
        md_results_add(sweep, series);
    }
    free(each);
    return md_results_status(sweep, error);
}
