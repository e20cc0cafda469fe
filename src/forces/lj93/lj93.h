/* The Lennard-Jones 9-3 wall, which stands for a half space of Lennard-Jones atoms:
 * V = epsilon [2/15 (sigma / r)^9 - (sigma / r)^3]. */
#ifndef MD_FORCES_LJ93_LJ93_H
#define MD_FORCES_LJ93_LJ93_H

#include "forces/force.h"

enum { MD_LJ93_EPSILON, MD_LJ93_SIGMA, MD_LJ93_CUTOFF };

double md_lj93_reference(const md_force_term *term, double r, double *derivative);

#endif
