/* FIRE, of Bitzek, Koskinen, Gaehler, Moseler and Gumbsch, Phys. Rev. Lett. 97, 170201 (2006):
 * dynamics that steers toward the force, and stops whenever it runs uphill. */
#ifndef MD_INTEGRATE_FIRE_H
#define MD_INTEGRATE_FIRE_H

#include "integrate/coefficients.h"

#define MD_FIRE_LONGEST_MOVE 0.1    /* of an atom in one step, in angstrom */
#define MD_FIRE_LARGEST_STRAIN 0.01 /* of a mode of the cell in one step */

/* Forces fall by many orders, and the GPU sums in fixed point. So the gauges bring each sum to
 * about MD_FIRE_USUAL_SUM, and an atom's part is capped. */
#define MD_FIRE_USUAL_SUM 256.0
#define MD_FIRE_LARGEST_TERM 16384.0

typedef struct {
    double timestep, mixing;
    int64_t downhill;     /* steps since it last stopped */
    int64_t converged_at; /* the step, or -1. From then on nothing moves */
} md_fire;

/* Carbon's bonds stay stable up to four times this first timestep. */
MD_INLINE md_protocol md_fire_protocol(int atoms, double least_mass, double tolerance) {
    md_protocol p = {0};
    p.timestep = sqrt(least_mass / 12);
    p.atoms = atoms;
    p.tolerance = tolerance;
    return p;
}

MD_INLINE void md_fire_begin(md_fire *fire, md_turn *turn, const md_protocol *p) {
    fire->timestep = p->timestep;
    fire->mixing = 0.1;
    fire->downhill = 0;
    fire->converged_at = -1;
    turn->speed_gauge = turn->pull_gauge = 1;
}

MD_INLINE double md_fire_gauge(double sum, double last_gauge) {
    return fmin(fmin(sqrt(MD_FIRE_USUAL_SUM / fmax(sum, 1e-300)), 1e3 * last_gauge), 1e15);
}

/* Returns the share of the velocities to keep, and sets the turn's first kick. */
MD_INLINE double md_fire_steer(md_fire *fire, const md_protocol *p, double speed2, double pull2,
                               double power, md_turn *turn) {
    double keep = 0, steer = 0;
    if (power > 0) {
        keep = 1 - fire->mixing;
        steer = fire->mixing * sqrt(speed2 / pull2);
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
    double kick = turn->first_kick = fire->timestep + steer;
    turn->drift = fire->timestep;
    turn->speed_gauge =
        md_fire_gauge(keep * keep * speed2 + 2 * keep * kick * power + kick * kick * pull2, 1e15);
    turn->pull_gauge = md_fire_gauge(pull2, turn->pull_gauge);
    return keep;
}

/* The cell's free modes take part with their `force` in eV and their `rate`. A mode has settled
 * when its force is under the tolerance times one angstrom for each atom. */
MD_INLINE void md_fire_step(md_fire *fire, const md_protocol *p, int64_t step, const double *sums,
                            const double *force, double *rate, md_turn *turn) {
    double speed2 = sums[MD_TERM_FIRE_SPEED] / (turn->speed_gauge * turn->speed_gauge);
    double pull2 = sums[MD_TERM_FIRE_PULL] / (turn->pull_gauge * turn->pull_gauge);
    double power = sums[MD_TERM_FIRE_POWER] / (turn->speed_gauge * turn->pull_gauge);
    bool settled = sums[MD_TERM_UNSETTLED] == 0;
    for (int k = 0; k < p->cell.count; k++) {
        speed2 += p->cell.inertia * rate[k] * rate[k];
        pull2 += force[k] * force[k] / p->cell.inertia;
        power += force[k] * rate[k];
        settled &= fabs(force[k]) <= p->tolerance * p->atoms;
    }
    if (settled && fire->converged_at < 0)
        fire->converged_at = step;

    double keep = turn->first_kick = turn->drift = 0;
    if (step == p->first_step || sums[MD_TERM_FIRE_PULL] >= MD_FIRE_LARGEST_TERM)
        speed2 = power = 0; /* start from rest, and again if a cap may have spoilt the sums */
    if (fire->converged_at < 0)
        keep = md_fire_steer(fire, p, speed2, pull2, power, turn);
    turn->scale[0] = keep - 1;
    double fastest = MD_FIRE_LARGEST_STRAIN / fire->timestep;
    for (int k = 0; k < p->cell.count; k++)
        rate[k] = fmax(-fastest, fmin(fastest, keep * rate[k] +
                                                   turn->first_kick * force[k] / p->cell.inertia));
}

#endif
