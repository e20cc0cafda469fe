/* Follows the conserved energy, to report its drift and to notice when it is too large. */
#ifndef MD_OUTPUT_ENERGY_DRIFT_H
#define MD_OUTPUT_ENERGY_DRIFT_H

#include "base/stored_field.h"
#include "model/thermo.h"

typedef struct {
    double atoms;
    double start, allowance; /* eV/atom */
    double change;           /* of the latest sample from the start */

    /* A running least-squares line through the samples after the start. */
    double count, mean_time, mean_change, time_variance, covariance;
} md_energy_drift;

extern const md_stored_field md_energy_drift_fields[];

md_energy_drift md_energy_drift_begin(const md_thermo *start, int atoms);
void md_energy_drift_sample(md_energy_drift *drift, const md_thermo *row);

/* eV/atom/ns, or NaN with too few samples. */
double md_energy_drift_slope(const md_energy_drift *drift);

/* Whether the energy has moved more than velocity Verlet's own fluctuation explains. */
bool md_energy_drift_is_excessive(const md_energy_drift *drift);

#endif
