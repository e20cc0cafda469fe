#include "io/config_tree.h"

#include "base/memory.h"
#include "io/lines.h"

#include <string.h>

static md_status parse(md_config *config, const char *text, md_error *error) {
    MD_TRY(md_config_scan(text, config->path, config->folder, error));
    config_set_include_dir(&config->tree, config->folder);
    if (config_read_string(&config->tree, text))
        return MD_OK;
    const char *file = config_error_file(&config->tree), *cause = config_error_text(&config->tree);
    return MD_REFUSE(error, "%s:%d: %s%s", file ? file : config->path,
                     config_error_line(&config->tree), cause,
                     strstr(cause, "mismatched")
                         ? ": [...] takes one type of value; write 1.0 for 1, or use (...)"
                         : "");
}

md_status md_config_open(const char *path, const char *const *overrides, int override_count,
                         md_config **config, md_error *error) {
    MD_TRY(MD_ALLOCATE(*config, 1, error));
    md_config *self = *config;
    config_init(&self->tree);
    const char *slash = strrchr(path, '/');
    MD_TRY(md_string_set(&self->path, error, "%s", path));
    MD_TRY(md_string_set(&self->folder, error, "%.*s", slash ? (int)(slash - path) : 1,
                         slash ? path : "."));
    char *text = NULL;
    md_status status = md_lines_read_all(path, &text, error);
    if (status == MD_OK)
        status = parse(self, text, error);
    free(text);
    for (int k = 0; k < override_count && status == MD_OK; k++)
        status = md_config_override(self, overrides[k], error);
    return status;
}

void md_config_destroy(md_config *config) {
    if (!config)
        return;
    config_destroy(&config->tree);
    free(config->path);
    free(config->folder);
    free(config);
}

static void append_path(const config_setting_t *setting, char *path, size_t size) {
    if (config_setting_is_root(setting))
        return;
    append_path(config_setting_parent(setting), path, size);
    size_t used = strlen(path);
    const char *name = config_setting_name(setting), *dot = used ? "." : "";
    if (name)
        snprintf(path + used, size - used, "%s%s", dot, name);
    else
        snprintf(path + used, size - used, "%s[%d]", dot, config_setting_index(setting));
}

md_status md_config_blame_setting(const md_config *config, const config_setting_t *setting,
                                  md_status status, md_error *error) {
    if (status == MD_OK)
        return MD_OK;
    char path[256] = "";
    append_path(setting, path, sizeof path);
    const char *file = config_setting_source_file(setting);
    unsigned line = config_setting_source_line(setting);
    if (line > 0)
        md_error_prefix(error, "%s:%u: %s", file ? file : config->path, line, path);
    else
        md_error_prefix(error, "command line%s: %s",
                        md_config_has(config, "sweep") ? " or sweep" : "", path);
    return status;
}

md_status md_config_blame(const md_config *config, const char *key, md_status status,
                          md_error *error) {
    const config_setting_t *setting = config_lookup(&config->tree, key);
    if (setting)
        return md_config_blame_setting(config, setting, status, error);
    if (status != MD_OK)
        md_error_prefix(error, "%s: %s", config->path, key);
    return status;
}

md_status md_config_refuse_if(bool wrong, const md_config *config, const char *key, const char *why,
                              md_error *error) {
    return wrong ? md_config_blame(config, key, MD_REFUSE(error, "%s", why), error) : MD_OK;
}

bool md_config_has(const md_config *config, const char *key) {
    return config_lookup(&config->tree, key) != NULL;
}

md_status md_config_locate(const md_config *config, char **path, md_error *error) {
    if (**path == '/' || strcmp(config->folder, ".") == 0)
        return MD_OK;
    return md_string_set(path, error, "%s/%s", config->folder, *path);
}
