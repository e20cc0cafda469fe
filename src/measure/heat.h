/* What the measurements of heat transport share. */
#ifndef MD_MEASURE_HEAT_H
#define MD_MEASURE_HEAT_H

#include "measure/blocks.h"
#include "measure/geometry.h"

#define MD_KAPPA_UNIT "W/(m K)"
#define MD_CONDUCTANCE_UNIT "GW/(m2 K)"

/* The heat current's mean over some steps. */
typedef struct {
    double all[3], out_of_plane[3]; /* the second from the velocities along the normal alone */
} md_current;

/* Whether atoms of this mean temperature have any thermal motion. If not, it warns that the stage
 * gives no `result`. */
bool md_heat_is_warm(const md_measure_context *context, const char *result, double temperature);

/* Refuses a structure that has no volume, and a thermostat at 0 K. */
md_status md_heat_check(const md_measure_context *context, md_error *error);

/* Has the integrator sum the heat current of these integration groups, given as a bit mask. */
void md_heat_request_sums(const md_measure_context *context, md_integrator *integrator,
                          unsigned integration_groups);

/* Whether the structure has a plane, which the current can be split by. */
bool md_heat_has_plane(const md_measure_context *context);

/* Returns the mean current since the last sample. `integral` holds the energy tally's time integral
 * at that sample, and is brought up to date. */
md_current md_heat_current(const md_measurement *self, const md_measure_context *context,
                           double integral[6]);

/* Whether it is time to check the error against the target. */
bool md_heat_check_is_due(const md_measure_context *context, const md_measurement *self);
bool md_heat_meets_target(const md_measure_context *context, md_estimate estimate);

/* Adds `kappa`, its error, and the thickness. Warns if the error is in doubt, or over the target.
 */
void md_heat_add_kappa(const md_measure_context *context, md_estimate kappa);

/* Adds the running sum of a series times `factor`, or its running mean, at the end of each block.
 */
void md_heat_add_running(const md_measure_context *context, const char *name, const char *unit,
                         const md_blocks *blocks, int series, double factor, bool mean);

/* Adds the times at which the blocks end. */
void md_heat_add_times(const md_measure_context *context, const md_blocks *blocks);

#endif
