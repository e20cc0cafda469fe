/* key=value from the command line, written into the tree before any key is checked. */
#include "config/tree.h"

#include "base/memory.h"

#include <string.h>

/* libconfig cannot insert, so the value is appended and then trades places with the old one. */
static bool replace_element(config_setting_t *list, int index, const config_setting_t *value) {
    int last = config_setting_length(list);
    if (!md_config_add_copy(list, NULL, value))
        return false;
    config_setting_t **elements = list->value.list->elements, *old = elements[index];
    elements[index] = elements[last];
    elements[last] = old;
    return config_setting_remove_elem(list, (unsigned)last);
}

/* A stage with no name of its own is stage1, stage2 and so on. */
static bool has_name(const config_setting_t *list, int index, const char *name) {
    const char *own = NULL, *list_name = config_setting_name(list);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "stage%d", index + 1);
    if (config_setting_lookup_string(config_setting_get_elem(list, (unsigned)index), "name", &own))
        return strcmp(own, name) == 0;
    return list_name && strcmp(list_name, "stages") == 0 && strcmp(numbered, name) == 0;
}

static md_status find_name(const config_setting_t *list, const char *name, long *index,
                           md_error *error) {
    *index = -1;
    for (int k = 0; k < config_setting_length(list); k++) {
        if (!has_name(list, k, name))
            continue;
        if (*index >= 0)
            return MD_REFUSE(error, "entries [%ld] and [%d] of that list are both named '%s'",
                             *index, k, name);
        *index = k;
    }
    return MD_OK;
}

/* `part` is a key, an index that was written in brackets, or the name of a list's entry. */
static md_status find_index(const config_setting_t *parent, const char *part, int *index,
                            md_error *error) {
    char *end = NULL;
    long number = strtol(part, &end, 10);
    bool numeric = end != part && *end == '\0';
    *index = -1;
    if (config_setting_is_group(parent) && !numeric)
        return MD_OK;
    if (!config_setting_is_list(parent) && !config_setting_is_array(parent))
        return MD_REFUSE(error, "the key before '%s' is no %s", part, numeric ? "list" : "group");
    if (!numeric)
        MD_TRY(find_name(parent, part, &number, error));
    if (number < 0 || number >= config_setting_length(parent))
        return MD_REFUSE(
            error, "'%s' must be an index in that list, from [0] to [%d], or the name of an entry",
            part, config_setting_length(parent) - 1);
    *index = (int)number;
    return MD_OK;
}

/* A stage takes one of these keys, so setting either replaces the other. */
static void remove_alternative(config_setting_t *group, const char *key) {
    static const char *const LENGTHS[2] = {"steps", "duration"};
    for (int k = 0; k < 2; k++)
        if (strcmp(key, LENGTHS[k]) == 0)
            config_setting_remove(group, LENGTHS[1 - k]);
}

static md_status assign(config_setting_t *parent, char *path, const config_setting_t *value,
                        config_setting_t **assigned, md_error *error) {
    const char *part = strtok_r(path, MD_KEY_SEPARATORS, &path);
    if (!part)
        return MD_REFUSE(error, "the key is missing");
    int index = -1;
    MD_TRY(find_index(parent, part, &index, error));
    if (path[strspn(path, MD_KEY_SEPARATORS)] != '\0') {
        config_setting_t *child = index >= 0 ? config_setting_get_elem(parent, (unsigned)index)
                                             : config_setting_get_member(parent, part);
        child = child ? child : config_setting_add(parent, part, CONFIG_TYPE_GROUP);
        if (!child)
            return MD_REFUSE(error, "'%s' cannot be a key", part);
        return assign(child, path, value, assigned, error);
    }
    if (index >= 0) {
        if (!replace_element(parent, index, value))
            return MD_REFUSE(error, "the value is of another type than the rest of its array");
        *assigned = config_setting_get_elem(parent, (unsigned)index);
        return MD_OK;
    }
    config_setting_remove(parent, part);
    remove_alternative(parent, part);
    if (!md_config_add_copy(parent, part, value))
        return MD_REFUSE(error, "'%s' cannot be a key", part);
    *assigned = config_setting_get_member(parent, part);
    return MD_OK;
}

md_status md_config_assign(md_config *config, const char *key, const config_setting_t *value,
                           config_setting_t **assigned, md_error *error) {
    char *path = NULL;
    MD_TRY(md_string_set(&path, error, "%s", key));
    md_status status = assign(config->tree.root, path, value, assigned, error);
    free(path);
    return status;
}

/* The shell has usually removed the quotes, so what is plainly no other value is text. */
static bool is_bare_text(const char *value) {
    char *end = NULL;
    (void)strtod(value, &end);
    bool numeric = end != value && end[strspn(end, "L,0123456789 ")] == '\0';
    return !numeric && !strchr("\"[({", value[0]) && strcasecmp(value, "true") != 0 &&
           strcasecmp(value, "false") != 0;
}

/* Leaves the value as the only setting of `tree`. */
static md_status parse_value(config_t *tree, const char *value, const char *folder,
                             md_error *error) {
    value += strspn(value, " ");
    if (is_bare_text(value)) {
        config_setting_t *text = config_setting_add(tree->root, "value", CONFIG_TYPE_STRING);
        config_setting_set_string(text, value);
        return MD_OK;
    }
    char *line = NULL;
    MD_TRY(md_string_set(&line, error, "value = %s\n", value));
    md_config_source source = {0};
    md_status status = md_config_scan(&source, line, NULL, folder, error);
    if (status == MD_OK && !md_config_read_source(tree, &source))
        status = MD_REFUSE(error, "%s in the value", config_error_text(tree));
    if (status == MD_OK && config_setting_length(tree->root) != 1)
        status = MD_REFUSE(error, "give one key=value at a time");
    md_config_source_destroy(&source);
    free(line);
    return status;
}

md_status md_config_override(md_config *config, const char *assignment, md_error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return MD_REFUSE(error, "command line: '%s' is not of the form key=value", assignment);
    char *path = NULL;
    MD_TRY(md_string_set(&path, error, "%.*s", (int)(equals - assignment), assignment));
    config_t value;
    config_init(&value);
    md_status status = parse_value(&value, equals + 1, config->folder, error);
    if (status == MD_OK)
        status = assign(config->tree.root, path, config_setting_get_elem(value.root, 0),
                        &(config_setting_t *){NULL}, error);
    if (status != MD_OK)
        md_error_prefix(error, "command line: %s", assignment);
    config_destroy(&value);
    free(path);
    return status;
}
