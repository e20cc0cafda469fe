/* The libconfig tree behind an md_config. Only the files of this folder include this. */
#ifndef MD_CONFIG_TREE_H
#define MD_CONFIG_TREE_H

#include "config/config.h"
#include "config/source.h"

#include <libconfig.h>

struct md_config {
    config_t tree;
    md_config_source source;
    char *path;
    char *folder; /* of the file, with no slash at its end */
};

/* As md_config_locate_error, for a libconfig setting in place of a key's name. */
md_status md_config_locate_setting_error(const md_config *config, const config_setting_t *setting,
                                         md_status status, md_error *error);

/* override.c */
md_status md_config_override(md_config *config, const char *assignment, md_error *error);
md_status md_config_assign(md_config *config, const char *key, const config_setting_t *value,
                           md_error *error);

#endif
