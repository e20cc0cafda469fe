/* The limits of the cuda backend's integer arithmetic. The kernels stop a run that passes one, and
 * sim/run_limits.c refuses input that would. docs/limits.md states them. */
#ifndef MD_BASE_CUDA_LIMITS_H
#define MD_BASE_CUDA_LIMITS_H

/* In eV, or eV/angstrom for a force: what one atom may add to a sum. */
#define MD_CUDA_MAX_ADDEND 0x1p21      /* to the totals, so that a warp's sum fits 64 bits */
#define MD_CUDA_MAX_STEP_ADDEND 0x1p15 /* within a step, so that a warp's sums fit 32 bits */
#define MD_CUDA_MAX_PAIR_SUM 0x1p26    /* the magnitudes from its pairs, so that they fit 64 bits */

/* In angstrom, for a pair cutoff with its skin. Fixed-point coordinates give separations only up to
 * 128. */
#define MD_CUDA_MAX_PAIR_RANGE 120.0

/* The lists of REBO and AIREBO keep a periodic image in a signed byte for each axis. */
enum { MD_CUDA_MAX_LISTED_IMAGE = 127 };

#endif
