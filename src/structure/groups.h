/* Which atoms are in which of the config's groups. */
#ifndef MD_STRUCTURE_GROUPS_H
#define MD_STRUCTURE_GROUPS_H

#include "config/config.h"
#include "model/system.h"

extern const md_key md_group_keys[];

md_status md_groups_check_keys(md_settings *settings, const md_config *config, md_error *error);

/* Sets system->groups. For a group that a column chooses, the file's reader has already set the bit
 * of each atom that matches. */
md_status md_groups_select(const md_settings *settings, md_system *system, const md_config *config,
                           md_error *error);

#endif
