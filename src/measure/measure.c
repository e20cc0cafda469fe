#include "measure/measure.h"

#include "base/memory.h"

const md_measure_kind *const md_measure_kinds[] = {
    &md_measure_relaxation,     &md_measure_averages,
    &md_measure_loading,        &md_measure_indentation,
    &md_measure_cutoff_warning, &md_measure_elastic,
    &md_measure_phonons,        &md_measure_hnemd,
    &md_measure_green_kubo,     &md_measure_nemd,
    &md_measure_spectrum,       &md_measure_layers,
    &md_measure_layers_once,    &md_measure_defects,
    &md_measure_ripples,        &md_measure_spring,
    &md_measure_friction,       &md_measure_torsion,
    &md_measure_inflation,      NULL,
};

static md_stored_shape table_shape(const void *measurement, size_t atoms) {
    (void)atoms;
    const md_table *table = &((const md_measurement *)measurement)->table;
    return (md_stored_shape){2, {table->rows, table->width}};
}

const md_stored_field md_measurement_fields[] = {
    {"sample_every", MD_SCALAR(md_measurement, every), .required = true, MD_COUNT_RANGE},
    {"last_sample", MD_SCALAR(md_measurement, last_sample), .required = true, MD_COUNT_RANGE},
    {"stop_early", MD_SCALAR(md_measurement, stop_early)},
    {"table_rows", MD_SCALAR(md_measurement, table.rows), .required = true},
    {"table", MD_HEAP_ARRAY(md_measurement, table.value, table_shape)},
    {0},
};

bool md_measurements_wanted(const md_stage *stage) {
    for (int k = 0; md_measure_kinds[k]; k++)
        if (md_measure_kinds[k]->applies(stage))
            return true;
    return false;
}

md_status md_measurements_check(const md_measure_context *context, md_error *error) {
    for (int k = 0; md_measure_kinds[k]; k++)
        if (md_measure_kinds[k]->applies(context->stage) && md_measure_kinds[k]->check)
            MD_TRY(md_measure_kinds[k]->check(context, error));
    return MD_OK;
}

md_status md_measurements_request_sums(const md_measure_context *context, md_integrator *integrator,
                                       md_error *error) {
    for (int k = 0; md_measure_kinds[k]; k++)
        if (md_measure_kinds[k]->applies(context->stage) && md_measure_kinds[k]->request_sums)
            MD_TRY(md_measure_kinds[k]->request_sums(context, integrator, error));
    return MD_OK;
}

md_status md_measurements_add(md_measurements *all, const md_measure_kind *kind,
                              md_measurement **added, md_error *error) {
    char *state = NULL;
    MD_TRY(MD_ALLOCATE(state, kind->state_bytes, error));
    *added = &all->item[all->count++];
    **added = (md_measurement){.kind = kind, .state = state, .table.width = kind->columns};
    return MD_OK;
}

md_measurement *md_measurements_find(md_measurements *all, const md_measure_kind *kind) {
    for (int k = 0; k < all->count; k++)
        if (all->item[k].kind == kind)
            return &all->item[k];
    return NULL;
}

static bool is_made_in(const md_measure_kind *kind, const md_stage *stage) {
    return kind->applies(stage) && (!kind->sample || stage->steps > 0);
}

md_status md_measurements_begin(md_measurements *all, const md_measure_context *context,
                                md_error *error) {
    for (int k = 0; md_measure_kinds[k]; k++)
        if (is_made_in(md_measure_kinds[k], context->stage))
            MD_TRY(md_measurements_add(all, md_measure_kinds[k], &(md_measurement *){NULL}, error));
    for (md_measurement *one = all->item; one < all->item + all->count; one++)
        if (one->kind->begin)
            MD_TRY(one->kind->begin(one, context, error));
    return MD_OK;
}

static int64_t due_at(const md_measurement *one) {
    return one->every > 0 ? one->last_sample + one->every : INT64_MAX;
}

static bool is_valid(const md_measurement *one, const md_measure_context *context) {
    return one->last_sample <= context->elapsed && due_at(one) >= context->elapsed &&
           (!one->kind->is_valid || one->kind->is_valid(one, context));
}

/* A measurement that has no state can start from nothing. They are put in the order of their kinds,
 * since one may use the results of an earlier one. */
md_status md_measurements_resume(md_measurements *all, const md_measure_context *context,
                                 const char **wrong, md_error *error) {
    md_measurement *next = all->item;
    for (int k = 0; md_measure_kinds[k] && !*wrong; k++) {
        md_measurement *one = md_measurements_find(all, md_measure_kinds[k]);
        bool wanted = is_made_in(md_measure_kinds[k], context->stage);
        if (wanted && !one && md_measure_kinds[k]->state_bytes == 0)
            MD_TRY(md_measurements_add(all, md_measure_kinds[k], &one, error));
        if (wanted != (one != NULL) || (one && !is_valid(one, context)))
            *wrong = md_measure_kinds[k]->name;
        else if (one) {
            md_measurement resumed = *one;
            resumed.table.capacity = resumed.table.rows * resumed.table.width;
            *one = *next;
            *next++ = resumed;
        }
    }
    return MD_OK;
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
    MD_TRY(md_measurements_wait(all, error));
    for (md_measurement *one = all->item; one < all->item + all->count; one++)
        if (one->kind->finish)
            MD_TRY(one->kind->finish(one, context, error));
    return md_results_status(results, error);
}

md_status md_measurements_wait(md_measurements *all, md_error *error) {
    md_status status = MD_OK;
    for (md_measurement *one = all->item; one < all->item + all->count; one++)
        if (one->work && one->kind->wait && one->kind->wait(one->work, error) != MD_OK)
            status = MD_FAILED;
    return status;
}

void md_measurements_destroy(md_measurements *all) {
    for (int k = 0; k < all->count; k++) {
        if (all->item[k].work)
            all->item[k].kind->release(all->item[k].work);
        free(all->item[k].state);
        free(all->item[k].table.value);
    }
    all->count = 0;
}
