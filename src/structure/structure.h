/* The `structure` group of a config: builds or reads the atoms, and loads their potential. */
#ifndef MD_STRUCTURE_STRUCTURE_H
#define MD_STRUCTURE_STRUCTURE_H

#include "config/config.h"
#include "structure/setup.h"

/* Sets the system, layers, potential and volume of a setup that has its settings, and from
 * md_structure_input any atoms that are no built lattice. */
md_status md_structure_prepare(md_setup *setup, const md_config *config, const md_options *options,
                               md_error *error);

#endif
