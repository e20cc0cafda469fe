/* Reads the key and values of a config's `sweep` group, and gives the key one of those values. */
#include "config/tree.h"

#include <string.h>

static const config_setting_t *values_of(const md_config *config) {
    return config_lookup(&md_config_original(config)->tree, "sweep.values");
}

static const config_setting_t *value_of(const md_config *config, int index) {
    return config_setting_get_elem(values_of(config), (unsigned)index);
}

const char *md_config_sweep_key(const md_config *config) {
    return config_setting_get_string(config_lookup(&config->tree, "sweep.key"));
}

bool md_config_sweeps(const md_config *config, const char *key) {
    const char *swept = md_config_sweep_key(config);
    for (size_t length = 0; *key; key += length + (key[length] == '.'), swept += length) {
        swept += strspn(swept, MD_KEY_SEPARATORS);
        length = strcspn(key, ".");
        if (strcspn(swept, MD_KEY_SEPARATORS) != length || strncmp(swept, key, length) != 0)
            return false;
    }
    return true;
}

int md_config_sweep_length(const md_config *config) {
    const config_setting_t *values = values_of(config);
    return config_setting_is_group(values) ? 0 : config_setting_length(values);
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

int md_config_sweep_extreme(const md_config *config, int sign) {
    const config_setting_t *values = values_of(config);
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

double md_config_sweep_value(const md_config *config, int index, char *text, size_t size) {
    *text = '\0';
    return describe(value_of(config, index), text, size);
}

md_status md_config_take_sweep_value(md_config *config, int index, md_error *error) {
    return md_config_assign(config, md_config_sweep_key(config), value_of(config, index), error);
}
