/* The stability of a flat structure. By symmetry no force takes its atoms out of their plane, so a
 * minimiser cannot leave that plane, even where it is on a saddle of the energy. */
#ifndef MD_MEASURE_BUCKLING_H
#define MD_MEASURE_BUCKLING_H

#include "measure/measure.h"

typedef enum {
    MD_STABLE, /* or not flat */
    MD_SADDLE,
    MD_UNTESTED, /* flat, but the test could not run, as when there is no memory for it */
} md_stability;

/* Tests the relaxed atoms of `system` on a scratch backend. On a saddle, it moves them out of their
 * plane to a lower energy. The atoms that `integration_groups` constrains stay; it may be NULL. */
md_stability md_buckling_try(md_system *system, const uint8_t *integration_groups,
                             const md_measure_context *context);

#endif
