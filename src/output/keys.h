/* The keys of the `output` group. */
#ifndef MD_OUTPUT_KEYS_H
#define MD_OUTPUT_KEYS_H

#include "config/config.h"

extern const md_key md_output_keys[];

#endif
