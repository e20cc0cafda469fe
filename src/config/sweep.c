/* Reads the keys and values of a config's `sweep`, and gives the keys one of those values. */
#include "config/tree.h"

#include "base/limits.h"
#include "base/lines.h"
#include "base/memory.h"

#include <string.h>

/* `sweep` is one group or a list of them, and a `key` is one text or a list of them. */
static bool is_several(const config_setting_t *setting) {
    return config_setting_is_list(setting) || config_setting_is_array(setting);
}

static int count_of(const config_setting_t *setting) {
    return is_several(setting) ? config_setting_length(setting) : 1;
}

static const config_setting_t *item_of(const config_setting_t *setting, int index) {
    return is_several(setting) ? config_setting_get_elem(setting, (unsigned)index) : setting;
}

static const config_setting_t *sweep_of(const md_config *config) {
    return config_lookup(&md_config_original(config)->tree, "sweep");
}

static const config_setting_t *keys_of(const md_config *config, int axis) {
    return config_setting_get_member(item_of(sweep_of(config), axis), "key");
}

static const config_setting_t *values_of(const md_config *config, int axis) {
    return config_setting_get_member(item_of(sweep_of(config), axis), "values");
}

static bool is_named(const config_setting_t *setting, const char *name) {
    return config_setting_name(setting) && strcmp(config_setting_name(setting), name) == 0;
}

bool md_config_is_sweep_values(const config_setting_t *setting) {
    if (!is_named(setting, "values"))
        return false;
    while (!config_setting_is_root(config_setting_parent(setting)))
        setting = config_setting_parent(setting);
    return is_named(setting, "sweep");
}

int md_config_sweep_axes(const md_config *config) {
    return count_of(sweep_of(config));
}

int md_config_axis_length(const md_config *config, int axis) {
    return config_setting_length(values_of(config, axis));
}

int md_config_axis_index(const md_config *config, int axis, int index) {
    for (int later = md_config_sweep_axes(config) - 1; later > axis; later--)
        index /= md_config_axis_length(config, later);
    return index % md_config_axis_length(config, axis);
}

md_status md_config_axis_keys(const md_config *config, int axis, char **keys, md_error *error) {
    const config_setting_t *all = keys_of(config, axis);
    for (int k = 0; k < count_of(all); k++)
        MD_TRY(md_string_set(keys, error, "%s%s%s", k ? *keys : "", k ? " and " : "",
                             config_setting_get_string(item_of(all, k))));
    return MD_OK;
}

/* Whether the swept key is this one or lies within it, however its dots and brackets are written.
 */
static bool lies_within(const char *swept, const char *key) {
    for (size_t length = 0; *key; key += length + (key[length] == '.'), swept += length) {
        swept += strspn(swept, MD_KEY_SEPARATORS);
        length = strcspn(key, ".");
        if (strcspn(swept, MD_KEY_SEPARATORS) != length || strncmp(swept, key, length) != 0)
            return false;
    }
    return true;
}

static md_status check_key(const char *key, md_error *error) {
    if (!key || !*key)
        return MD_REFUSE(error, "must be some text in double quotes, or a list of such texts");
    MD_TRY(md_check_utf8(key, error));
    if (lies_within(key, "sweep") || lies_within(key, "replicas") ||
        lies_within(key, "output.file"))
        return MD_REFUSE(error, "\"%s\" cannot be swept", key);
    return MD_OK;
}

static md_status check_keys(const config_setting_t *keys, int *swept, md_error *error) {
    *swept += count_of(keys);
    if (*swept > MD_MAX_SWEPT_KEYS)
        return MD_REFUSE(error, "the sweep is over the limit of %d keys", MD_MAX_SWEPT_KEYS);
    for (int k = 0; k < count_of(keys); k++)
        MD_TRY(check_key(config_setting_get_string(item_of(keys, k)), error));
    return count_of(keys) > 0 ? MD_OK : MD_REFUSE(error, "must name one key or more");
}

static md_status check_values(const config_setting_t *values, int64_t *jobs, md_error *error) {
    *jobs *= is_several(values) ? config_setting_length(values) : 0;
    if (*jobs == 0)
        return MD_REFUSE(error, "must be a list of one value or more, as in [100, 300]");
    if (*jobs > MD_MAX_JOBS)
        return MD_REFUSE(
            error, "with their replicas and any other values, these are over the limit of %d runs",
            MD_MAX_JOBS);
    return MD_OK;
}

md_status md_config_sweep_check(const md_config *config, int replicas, int *values,
                                md_error *error) {
    const md_config_group top = {md_config_original(config), ""};
    MD_TRY(md_config_refuse_if(md_config_sweep_axes(config) == 0, config, "sweep",
                               "must be a group, or a list of one group or more", error));
    int64_t jobs = replicas;
    for (int axis = 0, swept = 0; axis < md_config_sweep_axes(config); axis++) {
        md_config_group group = is_several(sweep_of(config))
                                    ? md_config_group_enter(&top, "sweep.[%d]", axis)
                                    : md_config_group_enter(&top, "sweep");
        MD_TRY(md_config_group_need(&group, "key", "a sweep", error));
        MD_TRY(md_config_group_need(&group, "values", "a sweep", error));
        const config_setting_t *keys = keys_of(config, axis), *listed = values_of(config, axis);
        MD_TRY(
            md_config_locate_setting_error(config, keys, check_keys(keys, &swept, error), error));
        MD_TRY(md_config_locate_setting_error(config, listed, check_values(listed, &jobs, error),
                                              error));
    }
    *values = (int)(jobs / replicas);
    return MD_OK;
}

/* NaN for what is no number. */
static double number_of(const config_setting_t *value) {
    return config_setting_type(value) == CONFIG_TYPE_FLOAT ? config_setting_get_float(value)
           : config_setting_is_number(value)               ? (double)config_setting_get_int64(value)
                                                           : NAN;
}

/* The size of a list of numbers, such as structure.cells, is their product. */
static double size_of(const config_setting_t *value) {
    double size = config_setting_is_aggregate(value) ? 1 : number_of(value);
    for (int k = 0; k < config_setting_length(value); k++)
        size *= number_of(config_setting_get_elem(value, (unsigned)k));
    return size;
}

static int find_extreme(const config_setting_t *values, int sign) {
    double furthest = -INFINITY;
    int index = 0;
    for (int v = 0; v < config_setting_length(values); v++) {
        double size = sign * size_of(config_setting_get_elem(values, (unsigned)v));
        size = isnan(size) ? INFINITY : size;
        index = size >= furthest ? v : index;
        furthest = fmax(furthest, size);
    }
    return index;
}

int md_config_sweep_extreme(const md_config *config, int sign) {
    int index = 0;
    for (int axis = 0; axis < md_config_sweep_axes(config); axis++)
        index = index * md_config_axis_length(config, axis) +
                find_extreme(values_of(config, axis), sign);
    return index;
}

/* Appends to `text`. */
static double describe(const config_setting_t *value, char *text, size_t size) {
    size_t used = strlen(text);
    int type = config_setting_type(value);
    double number = number_of(value);
    if (!isnan(number))
        snprintf(text + used, size - used, "%.15g", number);
    else if (type == CONFIG_TYPE_STRING)
        snprintf(text + used, size - used, "%s", config_setting_get_string(value));
    else if (type == CONFIG_TYPE_BOOL)
        snprintf(text + used, size - used, "%s", config_setting_get_bool(value) ? "true" : "false");
    for (int k = 0; k < config_setting_length(value); k++) {
        snprintf(text + strlen(text), size - strlen(text), "%s", k ? " " : "");
        describe(config_setting_get_elem(value, (unsigned)k), text, size);
    }
    return number;
}

double md_config_axis_value(const md_config *config, int axis, int index, char *text, size_t size) {
    *text = '\0';
    return describe(item_of(values_of(config, axis), index), text, size);
}

/* A setting that the sweep has assigned has a hook. */
static int count_assigned(const config_setting_t *setting) {
    int count = config_setting_get_hook(setting) != NULL;
    for (int k = 0; k < config_setting_length(setting); k++)
        count += count_assigned(config_setting_get_elem(setting, (unsigned)k));
    return count;
}

static md_status assign_keys(md_config *config, const config_setting_t *keys,
                             const config_setting_t *value, md_error *error) {
    for (int k = 0; k < count_of(keys); k++) {
        config_setting_t *assigned = NULL;
        MD_TRY(md_config_assign(config, config_setting_get_string(item_of(keys, k)), value,
                                &assigned, error));
        config_setting_set_hook(assigned, config);
    }
    return MD_OK;
}

/* One setting has several spellings, so keys that undo each other show only once all are assigned.
 */
md_status md_config_take_sweep_value(md_config *config, int index, md_error *error) {
    int swept = 0;
    for (int axis = 0; axis < md_config_sweep_axes(config); axis++) {
        const config_setting_t *keys = keys_of(config, axis),
                               *value = item_of(values_of(config, axis),
                                                md_config_axis_index(config, axis, index));
        MD_TRY(md_config_locate_setting_error(config, keys, assign_keys(config, keys, value, error),
                                              error));
        swept += count_of(keys);
    }
    return md_config_refuse_if(swept > 1 && count_assigned(config->tree.root) < swept, config,
                               "sweep", "one of its keys replaces what an earlier one has set",
                               error);
}
