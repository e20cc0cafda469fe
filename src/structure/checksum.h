/* The checksum by which a resumed run recognises its input structure. */
#ifndef MD_STRUCTURE_CHECKSUM_H
#define MD_STRUCTURE_CHECKSUM_H

#include "model/system.h"

/* Checkpoints store the result, so its definition is frozen. Give any new property of the atoms a
 * checksum of its own. */
uint32_t md_structure_checksum(const md_system *system);

uint32_t md_layers_checksum(const md_system *system);

#endif
