/* The thermostats that scale a bath's velocities. Each returns the factor, less 1. */
#ifndef MD_INTEGRATE_THERMOSTATS_H
#define MD_INTEGRATE_THERMOSTATS_H

#include "integrate/schedule.h"

/* exp(x) - 1. Every GPU block waits for this, so the usual small x takes a short series. */
MD_INLINE double md_expm1(double x) {
    if (__builtin_expect(fabs(x) > 1.0 / 128, 0))
        return expm1(x);
    double x2 = x * x;
    return md_scalar_fma(
        x2,
        md_scalar_fma(x2, md_scalar_fma(x, 1.0 / 120, 1.0 / 24), md_scalar_fma(x, 1.0 / 6, 0.5)),
        x);
}

/* The Nose-Hoover chain of Martyna, Klein and Tuckerman, J. Chem. Phys. 97, 2635 (1992). With f
 * degrees of freedom, the first of its three thermostats has the mass f kT time^2, and the other
 * two have kT time^2. A step is half a step of each from the third to the first, the scaling of the
 * velocities, and the same in reverse. The struct starts as zeros. */
typedef struct {
    double first, second, third; /* frictions, per fs */
    double by_second, by_third;  /* a quarter step's factor on the friction before, less 1 */
} md_chain;

/* Returns a thermostat's friction after a kick, while the next one in the chain damps it. */
MD_INLINE double md_chain_kick(double friction, double kick, double damping) {
    return md_scalar_fma(friction, 1 + damping, kick) * (1 + damping);
}

MD_INLINE void md_chain_kick_first(md_chain *chain, const md_bath_schedule *schedule, double dt,
                                   double kinetic) {
    double kick = dt / 2 * schedule->frequency2 * md_scalar_fma(kinetic, schedule->stiffness, -1);
    chain->first = md_chain_kick(chain->first, kick, chain->by_second);
}

MD_INLINE void md_chain_kick_second(md_chain *chain, const md_bath *bath,
                                    const md_bath_schedule *schedule, double dt) {
    double force = md_scalar_fma(bath->dof * chain->first, chain->first, -schedule->frequency2);
    chain->second = md_chain_kick(chain->second, dt / 2 * force, chain->by_third);
}

/* Takes the chain to the middle of a step, where it scales the velocities. */
MD_INLINE double md_chain_scale(md_chain *chain, const md_bath_schedule *schedule, double dt,
                                double kinetic) {
    md_chain_kick_first(chain, schedule, dt, kinetic);
    return md_expm1(-chain->first * dt);
}

/* Takes the chain through the rest of the step, with the kinetic energy after the scaling. It goes
 * on into the next step as far as it can without that step's global sum. */
MD_INLINE void md_chain_finish_step(md_chain *chain, const md_bath *bath,
                                    const md_bath_schedule *schedule, double dt, double next_dt,
                                    double kinetic) {
    md_chain next = *chain;
    md_chain_kick_first(&next, schedule, dt, kinetic);
    md_chain_kick_second(&next, bath, schedule, dt);
    next.third +=
        (dt + next_dt) / 2 * md_scalar_fma(next.second, next.second, -schedule->frequency2);
    next.by_third = md_expm1(next.third * (-next_dt / 4));
    md_chain_kick_second(&next, bath, schedule, next_dt);
    next.by_second = md_expm1(next.second * (-next_dt / 4));
    *chain = next;
}

/* Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007). */
MD_INLINE double md_bussi_scale(const md_bath_schedule *schedule, double kinetic) {
    double along = sqrt((1 - schedule->loss) * kinetic) + schedule->along;
    return kinetic > 0 ? sqrt((along * along + schedule->across) / kinetic) - 1 : 0;
}

/* For a thermostat that is not Langevin. */
MD_INLINE double md_bath_scale(md_thermostat thermostat, md_chain *chain,
                               const md_bath_schedule *schedule, double dt, double kinetic) {
    return thermostat == MD_NOSE_HOOVER ? md_chain_scale(chain, schedule, dt, kinetic)
                                        : md_bussi_scale(schedule, kinetic);
}

#endif
