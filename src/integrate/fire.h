/* The FIRE minimiser of Bitzek, Koskinen, Gaehler, Moseler and Gumbsch, Phys. Rev. Lett. 97, 170201
 * (2006). It runs dynamics in which the velocities are mixed with the forces, and sets the
 * velocities to zero whenever the system moves uphill. */
#ifndef MD_INTEGRATE_FIRE_H
#define MD_INTEGRATE_FIRE_H

#include "integrate/coefficients.h"

#define MD_FIRE_LONGEST_MOVE 0.1    /* of an atom in one step, in angstrom */
#define MD_FIRE_LARGEST_STRAIN 0.01 /* of a mode of the cell in one step */

/* Forces fall by many orders of magnitude, and the GPU sums in fixed point. So v and a are scaled
 * to bring each global sum to about MD_FIRE_USUAL_SUM, and what one atom adds is capped. */
#define MD_FIRE_USUAL_SUM 256.0
#define MD_FIRE_LARGEST_ADDEND 16384.0

typedef struct {
    double timestep, mixing;
    int64_t downhill;     /* steps since the velocities were last zeroed */
    int64_t converged_at; /* the step, or -1. From then on nothing moves */
} md_fire;

/* Carbon's bonds stay stable up to four times this first timestep. */
MD_INLINE md_integrator md_fire_integrator(int atoms, double least_mass, double tolerance) {
    md_integrator p = {0};
    p.timestep = sqrt(least_mass / 12);
    p.atoms = atoms;
    p.tolerance = tolerance;
    return p;
}

MD_INLINE void md_fire_begin(md_fire *fire, md_step_coefficients *coefficients,
                             const md_integrator *p) {
    fire->timestep = p->timestep;
    fire->mixing = 0.1;
    fire->downhill = 0;
    fire->converged_at = -1;
    coefficients->speed_scale = coefficients->force_scale = 1;
}

MD_INLINE double md_fire_sum_scale(double sum, double last_scale) {
    return fmin(fmin(sqrt(MD_FIRE_USUAL_SUM / fmax(sum, 1e-300)), 1e3 * last_scale), 1e15);
}

/* Returns the fraction of the velocities to keep, and sets the next step's first kick and drift. */
MD_INLINE double md_fire_mix(md_fire *fire, const md_integrator *p, double speed2, double force2,
                             double power, md_step_coefficients *coefficients) {
    double keep = 0, mixed_in = 0;
    if (power > 0) {
        keep = 1 - fire->mixing;
        mixed_in = fire->mixing * sqrt(speed2 / force2);
        if (++fire->downhill > 5) {
            fire->timestep = fmin(1.1 * fire->timestep, 4 * p->timestep);
            fire->mixing *= 0.99;
        }
    } else {
        if (speed2 > 0)
            fire->timestep = fmax(fire->timestep / 2, p->timestep / 50);
        fire->mixing = 0.1;
        fire->downhill = 0;
    }
    double kick = coefficients->first_kick = fire->timestep + mixed_in;
    coefficients->drift = fire->timestep;
    coefficients->speed_scale = md_fire_sum_scale(
        keep * keep * speed2 + 2 * keep * kick * power + kick * kick * force2, 1e15);
    coefficients->force_scale = md_fire_sum_scale(force2, coefficients->force_scale);
    return keep;
}

/* The cell's free modes take part with their `force` in eV and their `rate`. A mode has converged
 * when its force is under the tolerance times one angstrom for each atom. */
MD_INLINE void md_fire_step(md_fire *fire, const md_integrator *p, int64_t step, const double *sums,
                            const double *force, double *rate, md_step_coefficients *coefficients) {
    double speed2 =
        sums[MD_SUM_FIRE_SPEED] / (coefficients->speed_scale * coefficients->speed_scale);
    double force2 =
        sums[MD_SUM_FIRE_FORCE] / (coefficients->force_scale * coefficients->force_scale);
    double power =
        sums[MD_SUM_FIRE_POWER] / (coefficients->speed_scale * coefficients->force_scale);
    bool converged = sums[MD_SUM_UNCONVERGED] == 0;
    for (int k = 0; k < p->cell.count; k++) {
        speed2 += p->cell.inertia * rate[k] * rate[k];
        force2 += force[k] * force[k] / p->cell.inertia;
        power += force[k] * rate[k];
        converged &= fabs(force[k]) <= p->tolerance * p->atoms;
    }
    if (converged && fire->converged_at < 0)
        fire->converged_at = step;

    double keep = coefficients->first_kick = coefficients->drift = 0;
    if (step == p->first_step || sums[MD_SUM_FIRE_FORCE] >= MD_FIRE_LARGEST_ADDEND)
        speed2 = power = 0; /* start from rest, and again if a cap may have spoilt the sums */
    if (fire->converged_at < 0)
        keep = md_fire_mix(fire, p, speed2, force2, power, coefficients);
    coefficients->scale[0] = keep - 1;
    double fastest = MD_FIRE_LARGEST_STRAIN / fire->timestep;
    for (int k = 0; k < p->cell.count; k++)
        rate[k] = fmax(-fastest, fmin(fastest, keep * rate[k] + coefficients->first_kick *
                                                                    force[k] / p->cell.inertia));
}

#endif
