/* Which atoms are in which of the config's groups. */
#ifndef MD_STRUCTURE_GROUPS_H
#define MD_STRUCTURE_GROUPS_H

#include "config/config.h"
#include "model/system.h"

extern const md_key md_group_keys[];

/* Also adds a group for each named part of the structure. */
md_status md_groups_check_keys(md_settings *settings, const md_config *config, md_error *error);

/* Sets system->groups. For a group that a column chooses, the file's reader has already set the bit
 * of each atom that matches, and so has md_parts_add for a group that a part chooses. */
md_status md_groups_select(const md_settings *settings, md_system *system, const md_config *config,
                           md_error *error);

#endif
