#include "measure/measure.h"

#include "base/memory.h"

static const md_measure_kind *const KINDS[] = {
    &md_measure_relaxation,     &md_measure_averages, &md_measure_loading,  &md_measure_indentation,
    &md_measure_cutoff_warning, &md_measure_elastic,  &md_measure_phonons,  &md_measure_hnemd,
    &md_measure_green_kubo,     &md_measure_nemd,     &md_measure_spectrum, NULL,
};

bool md_measurements_wanted(const md_stage *stage) {
    for (int k = 0; KINDS[k]; k++)
        if (KINDS[k]->applies(stage))
            return true;
    return false;
}

md_status md_measurements_check(const md_measure_context *context, md_error *error) {
    for (int k = 0; KINDS[k]; k++)
        if (KINDS[k]->applies(context->stage) && KINDS[k]->check)
            MD_TRY(KINDS[k]->check(context, error));
    return MD_OK;
}

md_status md_measurements_request_sums(const md_measure_context *context, md_integrator *integrator,
                                       md_error *error) {
    for (int k = 0; KINDS[k]; k++)
        if (KINDS[k]->applies(context->stage) && KINDS[k]->request_sums)
            MD_TRY(KINDS[k]->request_sums(context, integrator, error));
    return MD_OK;
}

md_status md_measurements_create(md_measurements *all, const md_stage *stage, md_error *error) {
    for (int k = 0; KINDS[k]; k++) {
        const md_measure_kind *kind = KINDS[k];
        if (!kind->applies(stage) || (kind->sample && stage->steps == 0))
            continue;
        char *state = NULL;
        MD_TRY(MD_ALLOCATE(state, kind->state_bytes, error));
        all->item[all->count++] = (md_measurement){.kind = kind, .state = state};
    }
    return MD_OK;
}

md_status md_measurements_begin(md_measurements *all, const md_measure_context *context,
                                md_error *error) {
    MD_TRY(md_measurements_create(all, context->stage, error));
    for (md_measurement *one = all->item; one < all->item + all->count; one++)
        if (one->kind->begin)
            MD_TRY(one->kind->begin(one, context, error));
    return MD_OK;
}

static int64_t due_at(const md_measurement *one) {
    return one->every > 0 ? one->last_sample + one->every : INT64_MAX;
}

int64_t md_measurements_next_due(const md_measurements *all) {
    int64_t due = INT64_MAX;
    for (int k = 0; k < all->count; k++)
        due = due_at(&all->item[k]) < due ? due_at(&all->item[k]) : due;
    return due;
}

md_status md_measurements_sample(md_measurements *all, const md_measure_context *context, bool last,
                                 bool *stop_early, md_error *error) {
    for (int pass = 0; pass < 2; pass++)
        for (md_measurement *one = all->item; one < all->item + all->count; one++) {
            bool due = last || *stop_early || due_at(one) == context->elapsed;
            if (!due || !one->kind->sample || one->last_sample == context->elapsed)
                continue;
            MD_TRY(one->kind->sample(one, context, error));
            one->last_sample = context->elapsed;
            *stop_early |= one->stop_early;
        }
    return MD_OK;
}

md_status md_measurements_finish(md_measurements *all, const md_measure_context *context,
                                 md_error *error) {
    md_results *results = context->results;
    results->stage = context->stage->name;
    for (md_measurement *one = all->item; one < all->item + all->count; one++)
        if (one->kind->finish)
            MD_TRY(one->kind->finish(one, context, error));
    return md_results_status(results, error);
}

void md_measurements_destroy(md_measurements *all) {
    for (int k = 0; k < all->count; k++) {
        free(all->item[k].state);
        free(all->item[k].table.value);
    }
    all->count = 0;
}
