/* The orders that control gives every atom, to end one step and take the next. Factors near 1 are
 * given less 1, and matrices less the identity, so that fp32 resolves them. */
#ifndef MD_DYNAMICS_TURN_H
#define MD_DYNAMICS_TURN_H

#include "dynamics/protocol.h"

/* physics/driven.h declares the same in md_real. */
#define MD_TURN_MEMBERS(real)                                                                      \
    /* The step ends with these. */                                                                \
    real mean_drive[3], kicked; /* a force to take back, and for how long it has acted */          \
    real shift[3];              /* a velocity to subtract */                                       \
    real scale[MD_ROLES];       /* of velocities */                                                \
                                                                                                   \
    /* The next is: kick, squeeze, drift, force, squeeze, kick. */                                 \
    real first_kick, drift, last_kick; /* in fs */                                                 \
    real squeeze[3][3];                /* what half of the cell's change does to a velocity */     \
                                                                                                   \
    /* For backends that keep positions s in the protocol's first cell, with x = F s. */           \
    real carry[3][3];  /* from a velocity to that of s */                                          \
    real strain[3][3]; /* F at the next forces */                                                  \
                                                                                                   \
    real speed_gauge, pull_gauge; /* factors on v and a that keep FIRE's sums near a fixed size */

typedef struct {
    MD_TURN_MEMBERS(double)
} md_turn;

#endif
