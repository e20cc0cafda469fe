#include "jobs/sweep_labels.h"

#include "base/memory.h"

#include <stdio.h>

/* Describes the axes from `first` to `last`, which are one axis or all. */
typedef struct {
    const md_config *config;
    int first, last, count;
    char *key, *axis_keys, *lines;
    double *numbers;
    size_t used, capacity; /* of the lines */
} label;

static md_status describe_value(label *l, int value, md_error *error) {
    for (int axis = l->first; axis <= l->last; axis++) {
        char text[128];
        bool alone = l->first == l->last;
        int index = alone ? value : md_config_axis_index(l->config, axis, value);
        double number = md_config_axis_value(l->config, axis, index, text, sizeof text);
        l->numbers[value] = alone ? number : NAN;
        const char *before = axis > l->first ? ", " : value > 0 ? "\n" : "";
        MD_TRY(MD_RESERVE(l->lines, l->capacity, l->used + sizeof text + 2, error));
        l->used +=
            (size_t)snprintf(l->lines + l->used, l->capacity - l->used, "%s%s", before, text);
    }
    return MD_OK;
}

static md_status describe(label *l, const char *prefix, md_results *labels, md_error *error) {
    for (int axis = l->first; axis <= l->last; axis++) {
        MD_TRY(md_config_axis_keys(l->config, axis, &l->axis_keys, error));
        MD_TRY(md_string_set(&l->key, error, "%s%s%s", l->key ? l->key : "", l->key ? ", " : "",
                             l->axis_keys));
    }
    bool numeric = true;
    MD_TRY(MD_ALLOCATE(l->numbers, l->count, error));
    for (int v = 0; v < l->count; v++) {
        MD_TRY(describe_value(l, v, error));
        numeric &= !isnan(l->numbers[v]);
    }
    char name[64];
    snprintf(name, sizeof name, "%skey", prefix);
    md_results_add(labels, (md_result){.name = name, .text = l->key});
    snprintf(name, sizeof name, "%svalues", prefix);
    md_result numbers = {
        .name = name, .unit = "", .rank = 1, .shape = {(size_t)l->count}, .values = l->numbers};
    md_results_add(labels, numeric ? numbers : (md_result){.name = name, .text = l->lines});
    return md_results_status(labels, error);
}

static md_status add_label(label l, const char *prefix, md_results *labels, md_error *error) {
    md_status status = describe(&l, prefix, labels, error);
    free(l.key);
    free(l.axis_keys);
    free(l.lines);
    free(l.numbers);
    return status;
}

md_status md_sweep_label(const md_config *config, int count, md_results *labels, md_error *error) {
    int axes = md_config_sweep_axes(config);
    MD_TRY(add_label((label){config, 0, axes - 1, .count = count}, "", labels, error));
    for (int axis = 0; axis < axes && axes > 1; axis++) {
        char prefix[32];
        snprintf(prefix, sizeof prefix, "axis_%d_", axis + 1);
        MD_TRY(add_label((label){config, axis, axis, .count = md_config_axis_length(config, axis)},
                         prefix, labels, error));
    }
    return MD_OK;
}
