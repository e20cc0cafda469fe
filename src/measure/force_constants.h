/* The harmonic model of a periodic cell, and its frequencies at any wave vector. */
#ifndef MD_MEASURE_FORCE_CONSTANTS_H
#define MD_MEASURE_FORCE_CONSTANTS_H

#include "measure/measure.h"

/* d2E / du_from du_to over sqrt(m_from m_to), in 1/fs^2, for the image of `to` that lies at d. */
typedef struct {
    int from, to;
    double d[3], value[3][3];
} md_force_constant;

typedef struct {
    int atoms;
    md_cell cell;         /* periodic only where atoms are bonded across */
    double largest_force; /* before any displacement */
    md_force_constant *constants;
    size_t count, capacity;
} md_force_constants;

/* Finds the force constants of the atoms as they stand, by finite displacements. Destroy the model
 * after a failure too. */
md_status md_force_constants_find(md_force_constants *model, const md_measure_context *context,
                                  md_error *error);
void md_force_constants_destroy(md_force_constants *model);

/* Sets q to the wave vector, per angstrom, at these fractions of the reciprocal cell. */
void md_force_constants_wave(const md_force_constants *model, const double fractions[3],
                             double q[3]);

/* Sets 3 frequencies an atom, in THz and rising. An unstable mode's is negative. */
md_status md_force_constants_solve(const md_force_constants *model, const double fractions[3],
                                   double *frequencies, md_error *error);

#endif
