/* The atoms that a user gives, in a file or in arrays. */
#ifndef MD_STRUCTURE_INPUT_H
#define MD_STRUCTURE_INPUT_H

#include "config/config.h"
#include "formats/reading.h"
#include "structure/setup.h"

/* Refuses keys that do not go together, in the config's own structure or in one of its parts. */
md_status md_structure_check_group(const md_structure_settings *keys, const md_config *config,
                                   bool is_part, md_error *error);

/* The same for the structure and all of its parts. */
md_status md_structure_check_keys(const md_structure_settings *keys, const md_config *config,
                                  md_error *error);

/* Sets the system and its boundaries from options->atoms, or else from structure.file. The
 * count in a file's header goes to `check_count`, with the setup as its context. */
md_status md_structure_input(md_setup *setup, const md_config *config, const md_options *options,
                             md_count_check *check_count, md_error *error);

#endif
