/* Random initial velocities. */
#ifndef MD_MODEL_VELOCITIES_H
#define MD_MODEL_VELOCITIES_H

#include "model/system.h"

/* Draws Maxwell velocities, removes the net momentum and any angular momentum that the cell would
 * conserve, and scales to exactly `temperature`. Returns the degrees of freedom that remain. */
double md_velocities_draw(md_system *system, double temperature, uint64_t seed);

/* Gives the `mobile` atoms exactly `temperature`, and stops the others. Those take up momentum, so
 * none is removed. */
void md_velocities_draw_mobile(md_system *system, const bool *mobile, double temperature,
                               uint64_t seed);

/* Draws one atom's velocity, with nothing removed or scaled. */
void md_velocities_draw_atom(md_system *system, int atom, double temperature, uint64_t seed);

#endif
