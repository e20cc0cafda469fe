/* The keys of the `engine` group. */
#ifndef MD_BACKEND_KEYS_H
#define MD_BACKEND_KEYS_H

#include "config/config.h"

extern const md_key md_engine_keys[];

#endif
