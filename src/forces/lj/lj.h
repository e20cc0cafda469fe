/* Lennard-Jones: V = 4 epsilon [(sigma / r)^12 - (sigma / r)^6]. */
#ifndef MD_FORCES_LJ_LJ_H
#define MD_FORCES_LJ_LJ_H

#include "forces/force.h"

enum { MD_LJ_EPSILON, MD_LJ_SIGMA, MD_LJ_CUTOFF };

double md_lj_reference(const md_force_term *term, double r, double *derivative);

#endif
