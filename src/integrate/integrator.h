/* What acts on the atoms besides their bonds, during one stage.
 *
 * A plain protocol has only a timestep, and its step is velocity Verlet. A driven step is
 *
 *   kick, drift, force, kick, Langevin baths, a sum over all atoms, control, rescale.
 *
 * The backends do what concerns single atoms. All that has only a few numbers, such as a thermostat
 * or the cell, is in control.h, which turns each step's sums into the next orders. */
#ifndef MD_INTEGRATE_INTEGRATOR_H
#define MD_INTEGRATE_INTEGRATOR_H

#include "base/limits.h"
#include "base/matrix.h"
#include "forces/potential.h"
#include "integrate/samples.h"
#include "model/cell.h"
#include "model/stage.h"

#include <stdint.h>

/* Each atom has a role: the index of its bath, or one of these. A held atom keeps its velocity. */
enum { MD_GROUP_FREE = MD_MAX_BATHS, MD_GROUP_CONSTRAINED, MD_INTEGRATION_GROUPS };

typedef enum { MD_NOSE_HOOVER, MD_BUSSI, MD_LANGEVIN } md_thermostat;

typedef struct {
    md_thermostat thermostat;
    double temperature[2]; /* at the first step and the last */
    double time, dof;
} md_bath;

/* A mode of the cell is a velocity gradient u (x) w, with unit vectors in the periodic span. */
enum { MD_MAX_MODES = 6 };

typedef struct {
    int count; /* of free modes. The rest are zero */
    md_matrix mode[MD_MAX_MODES];
    double stress_volume[MD_MAX_MODES]; /* the stress target times the first volume, in eV */
    double inertia;                     /* of each, in eV fs^2 */
    double friction;                    /* per fs */

    md_matrix load;   /* the mode that is driven */
    double load_rate; /* its engineering strain per fs, or 0 */
} md_barostat_settings;

/* What a driven step can sum over the atoms. Masses are in eV fs^2 / angstrom^2. */
typedef enum {
    MD_SUM_BATH, /* for each: its atoms' kinetic energy, or what Langevin noise just gave them */
    MD_SUM_MOMENTUM = MD_SUM_BATH + MD_MAX_BATHS,
    MD_SUM_PRESSURE = MD_SUM_MOMENTUM + 3, /* virial + m v v, in Voigt's order */
    MD_SUM_POWER = MD_SUM_PRESSURE + 6,    /* of what moves the held atoms */
    MD_SUM_EXTERNAL_LOAD,                  /* of the stage's sphere */
    MD_SUM_EXTERNAL_ENERGY,
    MD_SUM_FIRE_SPEED, /* m v.v, m a.a and m a.v, with v and a in the turn's gauges */
    MD_SUM_FIRE_FORCE,
    MD_SUM_FIRE_POWER,
    MD_SUM_UNCONVERGED, /* atoms with a force above the tolerance */
    MD_SUM_DRIVE,
    MD_SUM_CURRENT = MD_SUM_DRIVE + 3, /* W.v: all of it, then the part from v along the normal */
    MD_SUM_COUNT = MD_SUM_CURRENT + 6
} md_sum;

typedef struct {
    double timestep;           /* when minimising, the first one */
    int64_t first_step, steps; /* over which temperatures ramp */
    uint64_t seed;
    double atoms, mass;

    int bath_count;
    md_bath bath[MD_MAX_BATHS];
    bool zeroes_momentum; /* for a Langevin bath on the whole system */
    bool constrains_atoms;
    md_barostat_settings cell;
    md_external_force sphere; /* such as the indenter */
    double tolerance;         /* if above 0, FIRE minimises until no force is larger */

    /* For heat transport. */
    unsigned current_groups; /* a bit for each role whose heat current is summed */
    double normal[3];

    double drive[3];    /* the force on atom i is drive . W_i, less its mean */
    double drive_share; /* 1 over the atoms that are not held */
    md_samples samples; /* needs current_groups */
} md_integrator;

MD_INLINE bool md_integrator_deforms(const md_integrator *p) {
    return p->cell.count > 0 || p->cell.load_rate != 0;
}

MD_INLINE bool md_integrator_minimizes(const md_integrator *p) {
    return p->tolerance > 0;
}

/* Which parts of a coupled step a stage needs. */
typedef struct {
    int baths;
    bool langevin, zero_momentum, constrained_atoms, sphere, minimizer, moving_cell, current, drive,
        samples;
    bool added_forces;    /* from a neighbour list of their own */
    bool external_forces; /* walls with an energy, or the sphere */
    bool reflecting_walls;
} md_features;

static inline md_features md_integrator_features(const md_integrator *p,
                                                 const md_potential *potential) {
    md_features features = {0};
    features.baths = p->bath_count;
    for (int b = 0; b < p->bath_count; b++)
        features.langevin |= p->bath[b].thermostat == MD_LANGEVIN;
    features.zero_momentum = p->zeroes_momentum;
    features.constrained_atoms = p->constrains_atoms;
    features.sphere = features.external_forces = p->sphere.term.force != MD_NO_FORCE;
    features.minimizer = md_integrator_minimizes(p);
    features.moving_cell = md_integrator_deforms(p);
    features.current = p->current_groups != 0;
    features.drive = md_dot(p->drive, p->drive) > 0;
    features.samples = p->samples.count > 0;
    features.added_forces = potential->pairs.count > 0;
    for (int w = 0; w < potential->walls.count; w++) {
        bool reflects = potential->walls.item[w].term.force == MD_NO_FORCE;
        features.reflecting_walls |= reflects;
        features.external_forces |= !reflects;
    }
    return features;
}

MD_INLINE bool md_features_need_virial(md_features features) {
    return features.moving_cell || features.current;
}

MD_INLINE uint32_t md_sum_bits(bool wanted, md_sum first, int count) {
    return wanted ? ((1U << count) - 1) << first : 0;
}

/* A bit for each term that a step sums. */
MD_INLINE uint32_t md_features_sums(md_features features) {
    return md_sum_bits(true, MD_SUM_BATH, features.baths) |
           md_sum_bits(features.zero_momentum, MD_SUM_MOMENTUM, 3) |
           md_sum_bits(features.moving_cell, MD_SUM_PRESSURE, 6) |
           md_sum_bits(features.constrained_atoms, MD_SUM_POWER, 1) |
           md_sum_bits(features.sphere, MD_SUM_EXTERNAL_LOAD, 2) |
           md_sum_bits(features.minimizer, MD_SUM_FIRE_SPEED, 4) |
           md_sum_bits(features.drive, MD_SUM_DRIVE, 3) |
           md_sum_bits(features.current, MD_SUM_CURRENT, 6);
}

MD_INLINE bool md_features_bonds_alone(md_features features) {
    return !features.added_forces && !features.external_forces && !features.reflecting_walls;
}

/* Whether a stage needs the coupled step, where the NVE step is velocity Verlet with bonds alone.
 */
MD_INLINE bool md_features_coupled(md_features features) {
    return md_features_sums(features) != 0 || !md_features_bonds_alone(features);
}

#endif
