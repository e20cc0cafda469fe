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

#include "base/fixed_point.h"
#include "forces/force_sums.h"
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

/* An atom's sums over distant pairs. They are integers, so their order changes no bit. The table's
 * distant_units are as small as lets one addend fit the mantissa of md_real. */
enum {
    MD_AIREBO_FORCE = 0,
    MD_AIREBO_ENERGY = 3, /* a step that needs only forces has no sums from here on */
    MD_AIREBO_VIRIAL,     /* xx, yy, zz, yz, xz, xy */
    MD_AIREBO_SUMS = MD_AIREBO_VIRIAL + 6
};

/* Returns the coefficients that md_airebo_add_distant needs, which are in those units. */
MD_INLINE md_airebo_radial md_airebo_distant(const md_rebo_common *common, int pair) {
    md_airebo_radial radial = common->distant[pair];
    radial.depth *= common->distant_units;
    return radial;
}

MD_INLINE md_real_bits md_airebo_rounded_product(md_real a, md_real b) {
    return md_bits_of(md_fma(a, b, MD_ROUNDER)) - md_bits_of(MD_ROUNDER);
}

/* Adds the pair at d, if it is `listed`. md_fixed_vector gave r2, and md_rsqrt gave inverse_r.
 * Returns true instead for a listed pair that is close. */
MD_INLINE bool md_airebo_add_distant(const md_airebo_radial *radial, bool morse, bool listed,
                                     const md_real d[3], md_real r2, md_real inverse_r,
                                     md_real_bits sum[MD_AIREBO_SUMS]) {
    md_real slope;
    md_real energy = md_airebo_energy(radial, morse, r2 * inverse_r, inverse_r, &slope);
    bool close = r2 < radial->close2, distant = listed & !close;
    md_real pull = distant ? slope * inverse_r : 0;

    sum[MD_AIREBO_ENERGY] += md_airebo_rounded_product(distant ? energy : 0, 1);
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        sum[MD_AIREBO_FORCE + c] += md_airebo_rounded_product(pull, d[c]);
        sum[MD_AIREBO_VIRIAL + c] += md_airebo_rounded_product(pull * d[c], d[c]);
        sum[MD_AIREBO_VIRIAL + 3 + c] +=
            md_airebo_rounded_product(pull * d[(c + 1) % 3], d[(c + 2) % 3]);
    }
    return listed & close;
}

/* Returns value v of MD_ADDED_*. The atom takes half of each pair's energy and virial. */
MD_INLINE md_real md_airebo_distant_value(const md_rebo_common *common,
                                          const md_real_bits sum[MD_AIREBO_SUMS], int v) {
    int a = (v - MD_ADDED_VIRIAL) / 3, b = (v - MD_ADDED_VIRIAL) % 3;
    md_real_bits units = v < MD_ADDED_ENERGY    ? sum[MD_AIREBO_FORCE + v]
                         : v == MD_ADDED_ENERGY ? sum[MD_AIREBO_ENERGY]
                                                : -sum[MD_AIREBO_VIRIAL + (a == b ? a : 6 - a - b)];
    return MD_REAL((md_signed_fixed)units) * MD_REAL(v < MD_ADDED_ENERGY ? 1 : 0.5) *
           md_inverse(common->distant_units);
}

#endif
