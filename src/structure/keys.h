/* The keys of the `structure` group. */
#ifndef MD_STRUCTURE_KEYS_H
#define MD_STRUCTURE_KEYS_H

#include "config/config.h"

extern const md_key md_structure_keys[];

#endif
