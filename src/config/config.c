#include "config/tree.h"

#include "base/c_locale.h"
#include "base/lines.h"
#include "base/memory.h"

#include <string.h>

md_status md_config_create(const char *path, md_config **config, md_error *error) {
    MD_TRY(MD_ALLOCATE(*config, 1, error));
    md_config *self = *config;
    config_init(&self->tree);
    const char *slash = strrchr(path, '/');
    MD_TRY(md_string_set(&self->path, error, "%s", path));
    return md_string_set(&self->folder, error, "%.*s", slash ? (int)(slash - path) : 1,
                         slash ? path : ".");
}

/* libconfig ends by putting the thread in the global locale, not in the one that it had. */
bool md_config_read_source(config_t *tree, const md_config_source *source) {
    MD_USE_C_LOCALE;
    return config_read_string(tree, source->text);
}

md_status md_config_parse(const char *text, const char *path, md_config **config, md_error *error) {
    MD_TRY(md_config_create(path, config, error));
    md_config *self = *config;
    MD_TRY(md_config_scan(&self->source, text, path, self->folder, error));
    if (md_config_read_source(&self->tree, &self->source))
        return MD_OK;
    const char *cause = config_error_text(&self->tree);
    md_error_set(error, "%s%s", cause,
                 strstr(cause, "mismatched")
                     ? ": [...] takes one type of value; write 1.0 for 1, or use (...)"
                     : "");
    md_config_source_locate_error(&self->source, config_error_line(&self->tree), error);
    return MD_BAD_INPUT;
}

const char *md_config_path(const md_options *options) {
    return options->config_path ? options->config_path : "config";
}

md_status md_config_open(const md_options *options, md_config **config, md_error *error) {
    const char *path = md_config_path(options);
    char *text = NULL;
    md_status status = options->config_text ? MD_OK : md_lines_read_all(path, &text, error);
    if (status == MD_OK)
        status = md_config_parse(text ? text : options->config_text, path, config, error);
    free(text);
    for (int k = 0; k < options->override_count && status == MD_OK; k++)
        status = md_config_override(*config, options->overrides[k], error);
    return status;
}

void md_config_destroy(md_config *config) {
    if (!config)
        return;
    config_destroy(&config->tree);
    md_config_source_destroy(&config->source);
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

md_status md_config_locate_setting_error(const md_config *config, const config_setting_t *setting,
                                         md_status status, md_error *error) {
    if (status == MD_OK)
        return MD_OK;
    char path[256] = "";
    append_path(setting, path, sizeof path);
    unsigned line = config_setting_source_line(setting);
    md_error_prefix(error, "%s", path);
    if (line > 0)
        md_config_source_locate_error(&md_config_original(config)->source, (int)line, error);
    else
        md_error_prefix(error, "command line%s", md_config_has(config, "sweep") ? " or sweep" : "");
    return status;
}

md_status md_config_view_structure(const md_config_group *group, md_config **view,
                                   md_error *error) {
    MD_TRY(MD_ALLOCATE(*view, 1, error));
    **view = *group->config;
    memcpy((*view)->structure, group->path, sizeof group->path);
    return MD_OK;
}

/* The key that a view's key stands for. It may be written into `path`. */
static const char *true_key(const md_config *config, const char *key, char *path, size_t size) {
    size_t length = strlen("structure");
    if (!*config->structure || strncmp(key, "structure", length) != 0)
        return key;
    snprintf(path, size, "%s%s", config->structure, key + length);
    return path;
}

md_status md_config_locate_error(const md_config *config, const char *key, md_status status,
                                 md_error *error) {
    char path[2 * sizeof config->structure];
    key = true_key(config, key, path, sizeof path);
    const config_setting_t *setting = config_lookup(&config->tree, key);
    if (setting)
        return md_config_locate_setting_error(config, setting, status, error);
    if (status != MD_OK)
        md_error_prefix(error, "%s: %s", config->path, key);
    return status;
}

md_status md_config_refuse_if(bool wrong, const md_config *config, const char *key, const char *why,
                              md_error *error) {
    return wrong ? md_config_locate_error(config, key, MD_REFUSE(error, "%s", why), error) : MD_OK;
}

bool md_config_has(const md_config *config, const char *key) {
    char path[2 * sizeof config->structure];
    return config_lookup(&config->tree, true_key(config, key, path, sizeof path)) != NULL;
}

md_status md_config_resolve_path(const md_config *config, char **path, md_error *error) {
    if (**path == '/' || strcmp(config->folder, ".") == 0)
        return MD_OK;
    return md_string_set(path, error, "%s/%s", config->folder, *path);
}
