/* Ends the free bonds of a layer's edges with hydrogen. */
#ifndef MD_STRUCTURE_PASSIVATE_H
#define MD_STRUCTURE_PASSIVATE_H

#include "structure/setup.h"

/* Brings each atom with one or two bonds up to three. The new atoms come last, and each has the
 * layer, groups and velocity of the atom that it is bonded to. Loads the bonded force for hydrogen
 * too, and refuses if it has none. */
md_status md_passivate(md_setup *setup, const md_config *config, const md_options *options,
                       md_error *error);

#endif
