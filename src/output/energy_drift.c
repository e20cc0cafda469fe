#include "output/energy_drift.h"

#include "base/units.h"

#include <math.h>

/* With a stable timestep, the energy fluctuates by under a percent of the kinetic energy. The
 * floor, in eV/atom, is worth about 4 K. */
static const double SHARE_OF_KINETIC = 0.01, FLOOR = 1e-3;

const md_stored_field md_energy_drift_fields[] = {
    {"atoms", MD_SCALAR(md_energy_drift, atoms), .required = true},
    {"first_energy", MD_SCALAR(md_energy_drift, start), .required = true},
    {"tolerance", MD_SCALAR(md_energy_drift, allowance)},
    {"change", MD_SCALAR(md_energy_drift, change)},
    {"samples", MD_SCALAR(md_energy_drift, count)},
    {"mean_time", MD_SCALAR(md_energy_drift, mean_time)},
    {"mean_change", MD_SCALAR(md_energy_drift, mean_change)},
    {"time_variance", MD_SCALAR(md_energy_drift, time_variance)},
    {"covariance", MD_SCALAR(md_energy_drift, covariance)},
    {0},
};

md_energy_drift md_energy_drift_begin(const md_thermo *start, int atoms) {
    return (md_energy_drift){.atoms = atoms,
                             .start = start->conserved_energy / atoms,
                             .allowance = FLOOR + SHARE_OF_KINETIC * start->kinetic_energy / atoms};
}

void md_energy_drift_sample(md_energy_drift *drift, const md_thermo *row) {
    drift->change = row->conserved_energy / drift->atoms - drift->start;
    drift->allowance =
        fmax(drift->allowance, FLOOR + SHARE_OF_KINETIC * row->kinetic_energy / drift->atoms);
    drift->count++;
    double since_mean = row->time - drift->mean_time;
    drift->mean_time += since_mean / drift->count;
    drift->mean_change += (drift->change - drift->mean_change) / drift->count;
    drift->time_variance += since_mean * (row->time - drift->mean_time);
    drift->covariance += since_mean * (drift->change - drift->mean_change);
}

double md_energy_drift_slope(const md_energy_drift *drift) {
    return drift->count >= 3 ? drift->covariance / drift->time_variance * MD_FS_PER_NS : NAN;
}

bool md_energy_drift_is_excessive(const md_energy_drift *drift) {
    return fabs(drift->change) > drift->allowance;
}
