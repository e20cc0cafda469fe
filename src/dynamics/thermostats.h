/* The thermostats that scale a bath's velocities. Each returns the factor, less 1. */
#ifndef MD_DYNAMICS_THERMOSTATS_H
#define MD_DYNAMICS_THERMOSTATS_H

#include "dynamics/cue.h"

enum { MD_CHAIN_LENGTH = 3 };

/* exp(x) - 1. Every GPU block waits for this, so the usual small x takes a short series. */
MD_INLINE double md_growth(double x) {
    if (fabs(x) > 1.0 / 128)
        return expm1(x);
    double x2 = x * x;
    return md_scalar_fma(
        x2,
        md_scalar_fma(x2, md_scalar_fma(x, 1.0 / 120, 1.0 / 24), md_scalar_fma(x, 1.0 / 6, 0.5)),
        x);
}

/* A link's friction after a push, while the next link damps it. */
MD_INLINE double md_chain_push(double friction, double push, double damping) {
    return md_scalar_fma(friction, damping, push) * damping;
}

/* The Nose-Hoover chain of Martyna, Klein and Tuckerman, J. Chem. Phys. 97, 2635 (1992), with
 * masses freedoms kT time^2 for the first link and kT time^2 for the others. Frictions are per fs.
 */
MD_INLINE double md_chain_step(const md_bath *bath, const md_bath_cue *cue, double span,
                               double kinetic, double friction[MD_CHAIN_LENGTH]) {
    double half = span / 2, rest = 1 / (bath->time * bath->time);
    double first = friction[0], second = friction[1], third = friction[2];

    third += half * (second * second - rest);
    double by_third = 1 + md_growth(-third * half / 2);
    second = md_chain_push(second, half * (bath->freedoms * first * first - rest), by_third);
    double by_second = 1 + md_growth(-second * half / 2);
    first = md_chain_push(first, half * rest * (2 * kinetic * cue->stiffness - 1), by_second);

    double scale = md_growth(-first * span);
    kinetic *= (1 + scale) * (1 + scale);

    first = md_chain_push(first, half * rest * (2 * kinetic * cue->stiffness - 1), by_second);
    second = md_chain_push(second, half * (bath->freedoms * first * first - rest), by_third);
    third += half * (second * second - rest);
    friction[0] = first;
    friction[1] = second;
    friction[2] = third;
    return scale;
}

/* Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007). */
MD_INLINE double md_bussi_step(const md_bath_cue *cue, double kinetic) {
    double along = sqrt((1 - cue->loss) * kinetic) + cue->along;
    return kinetic > 0 ? sqrt((along * along + cue->across) / kinetic) - 1 : 0;
}

#endif
