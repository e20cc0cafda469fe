/* Mean free paths, and conductivity against length, from kappa(f) and the ballistic G(f): Fan,
 * Dong, Harju and Ala-Nissila, Phys. Rev. B 99, 064308 (2019). */
#ifndef MD_MEASURE_FREE_PATHS_H
#define MD_MEASURE_FREE_PATHS_H

#include "measure/measure.h"

/* Finds the last G(f) among these results. Returns false if there is none. */
bool md_free_paths_find(const md_results *results, const md_result **frequency,
                        const md_result **conductance);

/* Adds the mean free paths, from the stage's kappa(f) and the G(f) of spectrum.ballistic or else of
 * an earlier stage. Without a G(f), it adds nothing. */
md_status md_free_paths_add(const md_measure_context *context, md_error *error);

#endif
