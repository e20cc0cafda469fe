/* Detects stacked layers, which a bonded force of short range does not hold together. */
#ifndef MD_STRUCTURE_STACKING_H
#define MD_STRUCTURE_STACKING_H

#include "forces/force.h"

/* Whether a good part of the threefold atoms face another layer at about graphite's spacing. */
md_status md_stacking_find(const md_system *system, const md_bonded *bonded, bool *stacked,
                           md_error *error);

#endif
