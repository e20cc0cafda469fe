/* The orders that control gives every atom, to end one step and take the next. Factors near 1 are
 * given less 1, and matrices less the identity, so that fp32 resolves them. */
#ifndef MD_INTEGRATE_COEFFICIENTS_H
#define MD_INTEGRATE_COEFFICIENTS_H

#include "integrate/integrator.h"

/* integrate/atom.h declares the same in md_real. */
#define MD_COEFFICIENT_MEMBERS(real)                                                               \
    /* From md_integrator_set_coefficients. The step ends with the first three. */                 \
    real mean_drive[3], kicked;        /* a force to take back, and for how long it has acted */   \
    real shift[3];                     /* a velocity to subtract */                                \
    real scale[MD_INTEGRATION_GROUPS]; /* of velocities */                                         \
    real first_kick, drift, last_kick; /* of the next step, in fs */                               \
    real speed_scale,                                                                              \
        force_scale; /* factors on v and a that keep FIRE's sums near a fixed size */              \
                                                                                                   \
    /* From md_barostat_prepare and md_barostat_move. The fast backends keep positions s in the    \
     * protocol's first cell, with x = F s. The cell changes between the drift and the forces. */  \
    real inverse_deformation[3][3]; /* 1 / F during the drift */                                   \
    real strain[3][3];              /* F at the forces */                                          \
    real velocity_scaling[3][3];    /* what that change does to a velocity */

typedef struct {
    MD_COEFFICIENT_MEMBERS(double)
} md_step_coefficients;

#endif
