/* The operations of forces/force.h that REBO2 and AIREBO share. */
#ifndef MD_FORCES_REBO_REBO_H
#define MD_FORCES_REBO_REBO_H

#include "forces/force.h"
#include "forces/rebo/parameters.h"

/* `builtin` is the variant that `source` stands for, if it is a built-in name. */
md_status md_rebo_load(md_bonded *bonded, md_rebo_variant builtin, const char *source,
                       const char *labels, unsigned optional, md_error *error);
void md_rebo_destroy(md_bonded *bonded);
md_switching_region md_rebo_switching_region(const md_bonded *bonded, int species, int other);
md_status md_rebo_raise_inner_cutoff(md_bonded *bonded, double inner, md_error *error);

#endif
