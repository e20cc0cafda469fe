/* One driven step, as the functions that take part in it see it. */
#ifndef MD_INTEGRATE_STEP_H
#define MD_INTEGRATE_STEP_H

#include "integrate/schedule.h"

/* Passed by value, so that where the traits are constants, what they rule out is compiled away. */
typedef struct {
    md_features features;
    const md_integrator *integrator;
    const md_schedule *schedule;
} md_step;

/* A loop whose passes are independent, up to 32 of them. On a GPU the whole of a warp must come to
 * it, and each lane takes a pass: one thread alone would keep every block waiting. */
#ifdef __CUDA_ARCH__
#define MD_EACH(k, count) for (int k = (__syncwarp(), threadIdx.x % 32); k < (count); k = 32)
#else
#define MD_EACH(k, count) for (int k = 0; (k) < (count); (k)++) /* NOLINT: k is declared here */
#endif

#endif
