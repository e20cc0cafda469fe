/* The numbers of REBO2, AIREBO and AIREBO-M that need no file. Each function goes by the variant,
 * and expects zeros in what it sets. */
#ifndef MD_FORCES_REBO_BUILTIN_H
#define MD_FORCES_REBO_BUILTIN_H

#include "forces/rebo/parameters.h"

/* Sets all that a parameter file would. */
void md_rebo_set_published(md_rebo *rebo);

/* Sets P, pi and T. As in LAMMPS, a parameter file has no say in these. */
void md_rebo_set_knots(md_rebo *rebo);

#endif
