/* The potential of Kolmogorov and Crespi, Phys. Rev. B 71, 235415 (2005). With y = rho^2 / delta^2,
 *
 *   e_ij = exp(-lambda (r - z0)) [C / 2 + exp(-y) (C0 + C2 y + C4 y^2)] - (1/2) A (z0 / r)^6 */
#ifndef MD_FORCES_KC_KC_H
#define MD_FORCES_KC_KC_H

#include "forces/interlayer.h"

enum {
    MD_KC_Z0,
    MD_KC_C0,
    MD_KC_C2,
    MD_KC_C4,
    MD_KC_C,
    MD_KC_DELTA,
    MD_KC_LAMBDA,
    MD_KC_A,
    MD_KC_COLUMNS
};

md_interlayer_energy md_kc_reference(const md_interlayer_entry *entry, double r, double rho2);

#endif
