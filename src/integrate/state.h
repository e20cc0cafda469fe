/* The few numbers that steer a driven step. A backend calls md_integrator_update once a step, with
 * the sums over its atoms, and follows the turn. The resident GPU kernel calls its parts from
 * several warps, since the atoms need wait only for md_integrator_set_coefficients. */
#ifndef MD_INTEGRATE_STATE_H
#define MD_INTEGRATE_STATE_H

#include "integrate/barostat.h"
#include "integrate/fire.h"
#include "integrate/thermostats.h"

/* Since the protocol began. Energies are those given to the atoms. */
typedef struct {
    double heat[MD_MAX_BATHS];
    double work; /* of the indenter, moved atoms and the heat drive */

    double current[6]; /* the time integral of MD_SUM_CURRENT */
    double external_impulse;
    double external_energy, external_load; /* at present */

    double last_power; /* the near end of the next step's trapezoid */
} md_energy_tally;

typedef struct {
    md_step_coefficients coefficients;
    md_energy_tally tally;
    md_chain chain[MD_MAX_BATHS];
    md_barostat barostat;
    md_fire fire;
} md_integrator_state;

MD_INLINE md_integrator_state md_integrator_begin(const md_integrator *p) {
    md_integrator_state integrator_state = {0};
    md_barostat_begin(&integrator_state.barostat);
    md_fire_begin(&integrator_state.fire, &integrator_state.coefficients, p);
    return integrator_state;
}

/* What has left the atoms' kinetic and potential energy. */
MD_INLINE double md_integrator_coupling_energy(const md_integrator_state *integrator_state) {
    const md_energy_tally *tally = &integrator_state->tally;
    double energy = tally->external_energy - tally->work;
    for (int b = 0; b < MD_MAX_BATHS; b++)
        energy -= tally->heat[b];
    for (int e = 0; e < 9; e++)
        energy -= integrator_state->barostat.work.at[e / 3][e % 3];
    return energy;
}

MD_INLINE void md_integrator_minimize(md_integrator_state *integrator_state, md_step s,
                                      const double *sums) {
    MD_EACH(only, 1) {
        double force[MD_MAX_MODES] = {0};
        for (int k = 0; k < s.integrator->cell.count; k++)
            force[k] = md_barostat_force(&integrator_state->barostat, s, sums, k);
        md_fire_step(&integrator_state->fire, s.integrator, s.schedule->step, sums, force,
                     integrator_state->barostat.rate, &integrator_state->coefficients);
    }
}

/* `sums` has MD_SUM_COUNT numbers, with zeros for those that the protocol does not sum. */
MD_INLINE void md_integrator_set_coefficients(md_integrator_state *integrator_state, md_step s,
                                              const double *sums) {
    const md_integrator *p = s.integrator;
    md_step_coefficients *coefficients = &integrator_state->coefficients;
    MD_EACH(b, s.features.baths) {
        double sum = sums[MD_SUM_BATH + b];
        if (p->bath[b].thermostat == MD_NOSE_HOOVER)
            coefficients->scale[b] = md_chain_scale(&integrator_state->chain[b],
                                                    &s.schedule->bath[b], s.schedule->dt, sum);
        else if (p->bath[b].thermostat == MD_BUSSI)
            coefficients->scale[b] = md_bussi_scale(&s.schedule->bath[b], sum);
    }
    MD_EACH(c, s.features.zero_momentum || s.features.drive ? 3 : 0) {
        if (s.features.zero_momentum)
            coefficients->shift[c] = sums[MD_SUM_MOMENTUM + c] / p->mass;
        if (s.features.drive)
            coefficients->mean_drive[c] = sums[MD_SUM_DRIVE + c] * p->drive_share;
    }
    MD_EACH(only, !s.features.minimizer) {
        coefficients->kicked = s.schedule->dt / 2;
        coefficients->first_kick = coefficients->last_kick = p->timestep / 2;
        coefficients->drift = p->timestep;
    }
    if (s.features.minimizer)
        md_integrator_minimize(integrator_state, s, sums);
}

MD_INLINE void md_integrator_tally_heat(md_integrator_state *integrator_state, md_step s,
                                        const double *sums) {
    MD_EACH(b, s.features.baths) {
        const md_bath *bath = &s.integrator->bath[b];
        double sum = sums[MD_SUM_BATH + b], scale = integrator_state->coefficients.scale[b];
        double heat = s.features.langevin && bath->thermostat == MD_LANGEVIN
                          ? sum
                          : scale * (2 + scale) * sum;
        if (bath->thermostat == MD_NOSE_HOOVER)
            md_chain_follow_up(&integrator_state->chain[b], bath, &s.schedule->bath[b],
                               s.schedule->dt, s.integrator->timestep, sum + heat);
        if (s.features.zero_momentum)
            heat -= md_dot(integrator_state->coefficients.shift, &sums[MD_SUM_MOMENTUM]) / 2;
        integrator_state->tally.heat[b] += heat;
    }
}

MD_INLINE void md_integrator_tally_work(md_energy_tally *tally, md_step s, const double *sums) {
    MD_EACH(only, 1) {
        double power = s.features.constrained_atoms ? sums[MD_SUM_POWER] : 0;
        if (s.features.drive)
            power += md_dot(s.integrator->drive, &sums[MD_SUM_CURRENT]);
        if (s.features.sphere) {
            tally->external_load = sums[MD_SUM_EXTERNAL_LOAD];
            tally->external_energy = sums[MD_SUM_EXTERNAL_ENERGY];
            tally->external_impulse += s.schedule->dt * tally->external_load;
            power += s.integrator->sphere.speed * tally->external_load;
        }
        tally->work += s.schedule->dt * (tally->last_power + power) / 2;
        tally->last_power = power;
    }
}

/* Leaves the turn as it is. */
MD_INLINE void md_integrator_tally(md_integrator_state *integrator_state, md_step s,
                                   const double *sums) {
    md_integrator_tally_heat(integrator_state, s, sums);
    MD_EACH(k, s.features.current ? 6 : 0) {
        integrator_state->tally.current[k] += s.schedule->dt * sums[MD_SUM_CURRENT + k];
    }
    if (s.features.constrained_atoms || s.features.sphere || s.features.drive)
        md_integrator_tally_work(&integrator_state->tally, s, sums);
}

MD_INLINE void md_integrator_update(md_integrator_state *integrator_state, md_step s,
                                    const double *sums) {
    if (s.features.moving_cell)
        md_barostat_prepare(&integrator_state->barostat, &integrator_state->coefficients);
    md_integrator_set_coefficients(integrator_state, s, sums);
    md_integrator_tally(integrator_state, s, sums);
    if (s.features.moving_cell)
        md_barostat_move(&integrator_state->barostat, s, sums, &integrator_state->coefficients);
}

#endif
