/* What one atom adds to the totals, on the cpu and cuda backends. */
#ifndef MD_INTEGRATE_TOTALS_H
#define MD_INTEGRATE_TOTALS_H

#include "base/units.h"
#include "base/vector.h"
#include "model/frame.h"

#include <string.h>

/* md_totals holds doubles and nothing else, so it can be summed as an array. */
enum { MD_TOTALS_LENGTH = sizeof(md_totals) / sizeof(double) };

MD_INLINE md_totals md_totals_of_atom(double mass, const double v[3], double energy,
                                      const double virial[9]) {
    md_totals totals;
    totals.potential_energy = energy;
    for (size_t a = 0; a < 3; a++) {
        totals.momentum[a] = mass * v[a];
        totals.heat_current[a] = md_dot(&virial[3 * a], v);
        totals.heat_current_z[a] = virial[3 * a + 2] * v[2];
        for (size_t b = 0; b < 3; b++) {
            totals.kinetic[a][b] = v[a] * v[b] * (mass * (1 / MD_ACCELERATION_UNIT));
            totals.virial[a][b] = virial[3 * a + b];
        }
    }
    return totals;
}

MD_INLINE void md_totals_add(md_totals *sum, const md_totals *part) {
    double a[MD_TOTALS_LENGTH], b[MD_TOTALS_LENGTH];
    memcpy(a, sum, sizeof a);
    memcpy(b, part, sizeof b);
    for (int k = 0; k < MD_TOTALS_LENGTH; k++)
        a[k] += b[k];
    memcpy(sum, a, sizeof a);
}

#endif
