/* The dihedral angle omega of the atoms k, i, j and l. It gives the term D_ij of the bond order,
 * and AIREBO's torsion energy.
 *
 * An arm is the direction of bond ik or jl at right angles to the axis ij. The cosine of omega is
 * the dot product of the two arms. */
#ifndef MD_FORCES_REBO_DIHEDRAL_H
#define MD_FORCES_REBO_DIHEDRAL_H

#include "base/real.h"

typedef struct {
    md_real direction[3];
    md_real cosine, sine2, inverse_sine; /* of the angle jik, if the bond is a unit vector */
} md_dihedral_arm;

MD_INLINE md_dihedral_arm md_dihedral_arm_of(const md_real axis[3], const md_real bond[3]) {
    md_dihedral_arm arm = {{bond[0], bond[1], bond[2]}, md_real_dot(axis, bond), 0, 0};
    md_real_axpy(-arm.cosine, axis, arm.direction);
    arm.sine2 = md_real_dot(arm.direction, arm.direction);
    arm.inverse_sine = md_rsqrt(arm.sine2);
    md_real_scale(arm.inverse_sine, arm.direction, arm.direction);
    return arm;
}

/* The factor that fades a dihedral out as the angle jik nears 180 degrees. The slope is along the
 * cosine. */
MD_INLINE md_real md_dihedral_fade(const md_dihedral_arm *arm, md_real *slope) {
    const md_real inverse_width = 200;
    md_real above = arm->cosine < 0 ? arm->sine2 * md_inverse(1 - arm->cosine) : 1; /* 1 + cosine */
    md_real t = md_min(above * inverse_width, 1);
    *slope = 6 * inverse_width * t * (1 - t);
    return t * t * (3 - 2 * t);
}

/* The torsion energy in units of epsT, and its slope along cos(omega). */
MD_INLINE md_real md_torsion(md_real cosine, md_real *slope) {
    const md_real factor = MD_REAL(256.0 / 405 / 32);
    md_real x = 1 + cosine, x2 = x * x, scaled = factor * (x2 * x2);
    *slope = 5 * scaled;
    return md_fma(scaled, x, MD_REAL(-0.1));
}

/* Adds to `turn` the gradient of an energy with respect to arm k, for its slope along cos(omega).
 */
MD_INLINE void md_dihedral_add_turn(md_real by_cosine, md_real cosine, const md_dihedral_arm *k,
                                    const md_dihedral_arm *l, md_real turn[3]) {
    md_real_axpy(by_cosine, l->direction, turn);
    md_real_axpy(-by_cosine * cosine, k->direction, turn);
}

/* Adds the gradients with respect to r_ik and r_ij of an energy that depends on arm k through
 * `turn`, and on the cosine of the angle jik through `by_cosine`. `axis` is the direction of r_ij.
 */
MD_INLINE void md_dihedral_add_gradients(const md_real axis[3], const md_dihedral_arm *k,
                                         const md_real turn[3], md_real by_cosine,
                                         md_real inverse_ik, md_real inverse_ij, md_real by_ik[3],
                                         md_real by_ij[3]) {
    md_real bend = by_cosine * k->sine2 * k->inverse_sine, twist = k->inverse_sine;
    md_real_axpy(twist * inverse_ik, turn, by_ik);
    md_real_axpy(-bend * k->cosine * inverse_ik, k->direction, by_ik);
    md_real_axpy(by_cosine * k->sine2 * inverse_ik, axis, by_ik);
    md_real_axpy(-twist * k->cosine * inverse_ij, turn, by_ij);
    md_real_axpy(bend * inverse_ij, k->direction, by_ij);
}

#endif
