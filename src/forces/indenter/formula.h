#ifndef MD_FORCES_INDENTER_FORMULA_H
#define MD_FORCES_INDENTER_FORMULA_H

#include "integrate/integrator.h"

/* Sets the force on an atom at `position` from the nearest image of a sphere at `centre`, and
 * returns its energy. */
MD_INLINE double md_indenter_push(const md_indenter *indenter, const double centre[3],
                                  const double position[3], double force[3]) {
    double d[3];
    for (int c = 0; c < 3; c++)
        d[c] = position[c] - centre[c];
    md_cell_nearest_image(&indenter->cell, &indenter->axes, d);
    force[0] = force[1] = force[2] = 0;
    if (md_dot(d, d) >= indenter->radius * indenter->radius)
        return 0;
    double distance = md_norm(d), depth = indenter->radius - distance;
    for (int c = 0; c < 3; c++)
        force[c] = indenter->stiffness * depth * depth * d[c] / distance;
    return indenter->stiffness * depth * depth * depth / 3;
}

#endif
