/* The libconfig tree behind an md_config. Only the files of this folder include this. */
#ifndef MD_CONFIG_TREE_H
#define MD_CONFIG_TREE_H

#include "config/config.h"
#include "config/source.h"

#include <libconfig.h>

/* Between the parts of a key. libconfig ends a name at a colon or a slash, as it does at a dot. */
#define MD_KEY_SEPARATORS ".[] :/"

struct md_config {
    config_t tree;
    md_config_source source;   /* empty in a copy */
    const md_config *original; /* of a copy, which borrows its source and its sweep's values */
    char *path;
    char *folder;                                      /* of the file, with no slash at its end */
    char structure[sizeof((md_config_group){0}).path]; /* of a view: what "structure" stands for */
};

/* An empty config. Destroy it after a failure too. */
md_status md_config_create(const char *path, md_config **config, md_error *error);

/* Has libconfig read a scanned text. */
bool md_config_read_source(config_t *tree, const md_config_source *source);

static inline const md_config *md_config_original(const md_config *config) {
    return config->original ? config->original : config;
}

/* copy.c: adds a copy of `source` to `parent`, under `name` if that is a group. */
bool md_config_add_copy(config_setting_t *parent, const char *name, const config_setting_t *source);

/* As md_config_locate_error, for a libconfig setting in place of a key's name. */
md_status md_config_locate_setting_error(const md_config *config, const config_setting_t *setting,
                                         md_status status, md_error *error);

/* override.c */
md_status md_config_override(md_config *config, const char *assignment, md_error *error);
md_status md_config_assign(md_config *config, const char *key, const config_setting_t *value,
                           config_setting_t **assigned, md_error *error);

/* sweep.c */
bool md_config_is_sweep_values(const config_setting_t *setting);

#endif
