/* Copies of libconfig's settings, which it has no function for. */
#include "config/tree.h"

#include "base/memory.h"

static bool copy_parts(config_setting_t *copy, const config_setting_t *source, bool for_job);

/* A copy `for_job` keeps the line numbers, and leaves the sweep's values empty. */
static bool copy_setting(config_setting_t *parent, const char *name, const config_setting_t *source,
                         bool for_job) {
    config_setting_t *copy = config_setting_add(parent, name, config_setting_type(source));
    if (!copy)
        return false;
    copy->line = for_job ? config_setting_source_line(source) : 0;
    switch (config_setting_type(source)) {
    case CONFIG_TYPE_INT:
        return config_setting_set_int(copy, config_setting_get_int(source));
    case CONFIG_TYPE_INT64:
        return config_setting_set_int64(copy, config_setting_get_int64(source));
    case CONFIG_TYPE_FLOAT:
        return config_setting_set_float(copy, config_setting_get_float(source));
    case CONFIG_TYPE_BOOL:
        return config_setting_set_bool(copy, config_setting_get_bool(source));
    case CONFIG_TYPE_STRING:
        return config_setting_set_string(copy, config_setting_get_string(source));
    default:
        return (for_job && md_config_is_sweep_values(source)) || copy_parts(copy, source, for_job);
    }
}

static bool copy_parts(config_setting_t *copy, const config_setting_t *source, bool for_job) {
    for (int k = 0; k < config_setting_length(source); k++) {
        const config_setting_t *part = config_setting_get_elem(source, (unsigned)k);
        if (!copy_setting(copy, config_setting_name(part), part, for_job))
            return false;
    }
    return true;
}

bool md_config_add_copy(config_setting_t *parent, const char *name,
                        const config_setting_t *source) {
    return copy_setting(parent, name, source, false);
}

md_status md_config_copy(const md_config *original, md_config **config, md_error *error) {
    MD_TRY(md_config_create(original->path, config, error));
    (*config)->original = original;
    return copy_parts((*config)->tree.root, original->tree.root, true)
               ? MD_OK
               : MD_FAIL(error, "out of host memory");
}
