/* `structure.gas`: atoms at random places around a structure. */
#ifndef MD_STRUCTURE_GAS_H
#define MD_STRUCTURE_GAS_H

#include "config/config.h"
#include "model/system.h"

extern const md_key md_gas_keys[];

/* Appends the atoms, at rest. md_layers_assign gives them their layer ids. */
md_status md_gas_add(md_system *system, const md_gas_settings *keys, uint64_t seed,
                     const md_config_group *section, md_error *error);

#endif
