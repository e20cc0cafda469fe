/* The indenter of a stage's `indent` group, a soft sphere:
 * V = stiffness (radius - r)^3 / 3. */
#ifndef MD_FORCES_INDENTER_INDENTER_H
#define MD_FORCES_INDENTER_INDENTER_H

#include "forces/external.h"

enum { MD_INDENTER_RADIUS, MD_INDENTER_STIFFNESS };

/* An indenter that moves down along z from this centre. */
md_external_force md_indenter_create(double radius, double stiffness, const double centre[3],
                                     double speed);

double md_indenter_reference(const md_force_term *term, double r, double *derivative);

#endif
