/* The layout of format 2: which HDF5 group each module's fields go into. */
#include "checkpoint/formats.h"

#include "base/memory.h"
#include "integrate/fields.h"
#include "model/fields.h"
#include "stage/fields.h"

#include <string.h>

static const md_stored_field INPUTS[] = {
    {"structure", MD_SCALAR(md_input_checksums, structure)},
    {"potential", MD_SCALAR(md_input_checksums, potential)},
    {"layers", MD_SCALAR(md_input_checksums, layers)},
    {"interlayer", MD_SCALAR(md_input_checksums, interlayer)},
    {0},
};

static const md_stored_field RUN[] = {
    {"stages_begun", MD_SCALAR(md_run_progress, stages_begun), .required = true, MD_COUNT_RANGE},
    {"total_steps", MD_SCALAR(md_run_progress, total_steps), MD_RANGE(0, INT64_MAX)},
    {"first_degrees_of_freedom", MD_SCALAR(md_run_progress, first_dof)},
    {"first_cell", MD_MATRIX(md_run_progress, first_cell.at)},
    {"history_checksum", MD_SCALAR(md_run_progress, history_checksum)},
    {"history_rows", MD_SCALAR(md_run_progress, rows.history), MD_COUNT_RANGE},
    {"energy_drift", MD_STRUCT(md_run_progress, energy_drift, md_energy_drift_fields)},
    {"frames", MD_SCALAR(md_run_progress, rows.frames), .required = true, MD_COUNT_RANGE},
    {"thermo_rows", MD_SCALAR(md_run_progress, rows.samples), .required = true, MD_COUNT_RANGE},
    {"closing_frames", MD_SCALAR(md_run_progress, closing_rows.frames), MD_RANGE(0, 1)},
    {"closing_thermo_rows", MD_SCALAR(md_run_progress, closing_rows.samples), MD_RANGE(0, 1)},
    {0},
};

static const md_stored_field ROOT[] = {
    {"config", MD_SCALAR(md_checkpoint, config), .required = true},
    {"input_checksums", MD_STRUCT(md_checkpoint, inputs, INPUTS)},
    {"run", MD_STRUCT(md_checkpoint, run, RUN)},
    {"stage", MD_STRUCT(md_checkpoint, stage, md_stage_progress_fields)},
    {"system", MD_STRUCT(md_checkpoint, system, md_system_fields)},
    {"free_group", MD_SCALAR(md_checkpoint, free_group), .required = true, MD_RANGE(0, 31)},
    {"constrained_group", MD_SCALAR(md_checkpoint, constrained_group), .required = true,
     MD_RANGE(0, 31)},
    {0},
};

/* The stage setup and the backend's state each have an integrator beside their own fields. */
static void transfer_with_integrator(md_transfer_group *root, const char *name,
                                     const md_stored_field *fields, void *object,
                                     md_integrator *integrator) {
    md_transfer_group owner = md_transfer_enter(root, name);
    md_transfer_fields(&owner, fields, object);
    md_transfer_group group = md_transfer_enter(&owner, "integrator");
    md_transfer_fields(&group, md_integrator_fields, integrator);

    md_transfer_leave(&group);
    md_transfer_leave(&owner);
}

/* ---- Measurements ---- */

static void transfer_measurements(md_transfer_group *root, md_measurements *all) {
    md_transfer *t = root->transfer;
    md_transfer_group parent = md_transfer_enter(root, "measurements");
    for (const md_measure_kind *const *kind = md_measure_kinds; *kind; kind++) {
        md_measurement *one = md_measurements_find(all, *kind);
        if (!(*kind)->sample || !md_transfer_has(&parent, (*kind)->name, one != NULL))
            continue;
        if (!one && (t->status = md_measurements_add(all, *kind, &one, &t->error)) != MD_OK)
            break;
        md_transfer_group group = md_transfer_enter(&parent, (*kind)->name);
        md_transfer_fields(&group, md_measurement_fields, one);
        md_transfer_fields(&group, (*kind)->fields, one->state);
        md_transfer_leave(&group);
    }
    md_transfer_leave(&parent);
}

/* ---- Results ---- */

typedef struct {
    md_result result;
    bool is_text;
} result_row;

/* A run can have many thousands of results, so they share one array for each field. */
typedef struct {
    size_t count, value_count;
    result_row *rows;
    double *values; /* of one result after another */
} result_list;

static const md_stored_field RESULT[] = {
    {"stage", MD_SCALAR(result_row, result.stage), .required = true},
    {"name", MD_SCALAR(result_row, result.name), .required = true},
    {"unit", MD_SCALAR(result_row, result.unit), .required = true},
    {"text", MD_SCALAR(result_row, result.text), .required = true},
    {"is_text", MD_SCALAR(result_row, is_text)},
    {"rank", MD_SCALAR(result_row, result.rank), MD_RANGE(0, 2)},
    {"shape", MD_VECTOR(result_row, result.shape), MD_RANGE(0, INT32_MAX)},
    {"headline", MD_SCALAR(result_row, result.headline)},
    {0},
};

static md_stored_shape rows_shape(const void *list, size_t atoms) {
    (void)atoms;
    return (md_stored_shape){1, {((const result_list *)list)->count}};
}

static md_stored_shape values_shape(const void *list, size_t atoms) {
    (void)atoms;
    return (md_stored_shape){1, {((const result_list *)list)->value_count}};
}

static const md_stored_field RESULTS[] = {
    {"count", MD_SCALAR(result_list, count)},
    {"list", MD_STRUCT_HEAP_ARRAY(result_list, rows, RESULT, rows_shape)},
    {"value_count", MD_SCALAR(result_list, value_count)},
    {"values", MD_HEAP_ARRAY(result_list, values, values_shape)},
    {0},
};

/* The list borrows the results' strings. */
static md_status pack_results(const md_results *results, result_list *list, md_error *error) {
    size_t length = 0;
    for (size_t k = 0; k < results->count; k++)
        length += md_result_length(&results->item[k]);
    MD_TRY(MD_ALLOCATE(list->rows, results->count, error));
    MD_TRY(MD_ALLOCATE(list->values, length, error));
    for (; list->count < results->count; list->count++) {
        const md_result *result = &results->item[list->count];
        list->rows[list->count] = (result_row){*result, result->text != NULL};
        for (size_t k = 0; k < md_result_length(result); k++)
            list->values[list->value_count++] = result->values[k];
    }
    return MD_OK;
}

/* Frees the strings that reading gave the list. */
static void unpack_results(md_transfer_group *group, const result_list *list, md_results *results) {
    md_transfer *t = group->transfer;
    size_t used = 0;
    for (size_t k = 0; list->rows && k < list->count; k++) {
        md_result result = list->rows[k].result;
        const char *strings[] = {result.stage, result.name, result.unit, result.text};
        result.text = list->rows[k].is_text ? result.text : NULL;
        result.unit = list->rows[k].is_text ? NULL : result.unit;
        size_t length = md_result_length(&result);
        md_transfer_require(group, length <= list->value_count - used, "value_count");
        if (md_transfer_ok(t)) {
            result.values = length > 0 ? &list->values[used] : NULL;
            used += length;
            md_results_add(results, result);
            t->status = md_results_status(results, &t->error);
        }
        for (int s = 0; s < MD_COUNT_OF(strings); s++)
            free((void *)strings[s]);
    }
    md_transfer_require(group, used == list->value_count, "value_count");
}

static void transfer_results(md_transfer_group *root, md_results *results) {
    md_transfer *t = root->transfer;
    result_list list = {0};
    if (t->pass != MD_PASS_READ && md_transfer_ok(t))
        t->status = pack_results(results, &list, &t->error);
    md_transfer_group group = md_transfer_enter(root, "results");
    md_transfer_fields(&group, RESULTS, &list);
    if (t->pass == MD_PASS_READ)
        unpack_results(&group, &list, results);
    md_transfer_leave(&group);
    free(list.rows);
    free(list.values);
}

void md_format2_transfer(md_transfer *transfer, md_checkpoint *c) {
    transfer->atoms = &c->system.count;
    md_transfer_group root = md_transfer_root(transfer);
    md_transfer_fields(&root, ROOT, c);
    transfer_with_integrator(&root, "stage_setup", md_stage_setup_fields, &c->stage_setup,
                             &c->stage_setup.integrator);
    transfer_with_integrator(&root, "state", md_backend_state_fields, &c->state,
                             &c->state.integrator);
    transfer_measurements(&root, &c->measurements);
    transfer_results(&root, &c->results);
    md_transfer_leave(&root);
}
