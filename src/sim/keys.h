/* The top level of a config, which joins the modules' tables of keys. */
#ifndef MD_SIM_KEYS_H
#define MD_SIM_KEYS_H

#include "config/config.h"

extern const md_key md_config_keys[];

#endif
