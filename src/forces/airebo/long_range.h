/* AIREBO's long-range term on the cpu and cuda backends. A backend marks the pairs that a path of
 * up to three bonds joins, and keeps those marks until a bond nearby changes. A pair is then one
 * of:
 *
 *   excluded       Bonds of full weight join it, so it has no energy.
 *   distant        It is at least rLJmax apart, and is summed here as a plain pair force.
 *   close          It is nearer than that, and needs the bond order b*. An intact sheet has none.
 *   partly joined  Only bonds in their switching region join it. If it is distant too, its
 *                  excluded share is subtracted again, by near_pairs.h. */
#ifndef MD_FORCES_AIREBO_LONG_RANGE_H
#define MD_FORCES_AIREBO_LONG_RANGE_H

#include "forces/distant_sums.h"
#include "forces/rebo/table.h"

/* V(r), faded out toward the cutoff. From there on it and its slope are exactly 0. */
MD_INLINE md_real md_airebo_energy(const md_airebo_radial *radial, bool morse, md_real r,
                                   md_real inverse_r, md_real *slope) {
    md_real ratio = radial->minimum * inverse_r, cube = ratio * ratio * ratio;
    md_real y =
        morse ? md_exp2(radial->alpha * MD_REAL(M_LOG2E) * (radial->minimum - r)) : cube * cube;
    md_real twice_rate = morse ? -2 * radial->alpha : -12 * inverse_r; /* 2 d(ln y)/dr */
    md_real deep = radial->depth * y, rising = md_fma(deep, y, -deep), energy = rising - deep;
    md_real fade_slope, fade = md_switch_cubic(&radial->fade, r, &fade_slope);
    *slope = md_fma(rising * twice_rate, fade, energy * fade_slope);
    return energy * fade;
}

/* Returns the coefficients that md_airebo_add_distant needs, in the units of distant_sums.h. */
MD_INLINE md_airebo_radial md_airebo_distant(const md_rebo_common *common, int pair) {
    md_airebo_radial radial = common->distant[pair];
    radial.depth *= common->distant_units;
    return radial;
}

/* Adds the pair at d, if it is `listed`. md_fixed_vector gave r2, and md_rsqrt gave inverse_r.
 * Returns true instead for a listed pair that is close. */
MD_INLINE bool md_airebo_add_distant(const md_airebo_radial *radial, bool morse, bool listed,
                                     const md_real d[3], md_real r2, md_real inverse_r,
                                     md_real_bits sum[MD_DISTANT_SUMS]) {
    md_real slope;
    md_real energy = md_airebo_energy(radial, morse, r2 * inverse_r, inverse_r, &slope);
    return md_distant_add(listed, r2 < radial->close2, energy, slope * inverse_r, d, sum);
}

#endif
