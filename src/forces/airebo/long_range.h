/* AIREBO's long-range term on the cpu and cuda backends. Its pairs are of three kinds:
 *
 *   distant  From rLJmax on. All of these are summed here as a plain pair force, with no test of
 *            the bonds between them.
 *   joined   A distant pair that up to three bonds join. Its excluded share is subtracted again.
 *   close    Within rLJmax. The sum here only counts these. Unless such a pair is excluded, as all
 *            are in an intact sheet, it needs the bond order b*.
 *
 * Joined and close pairs are the near pairs, of sheet.h and near_pairs.h. */
#ifndef MD_FORCES_AIREBO_LONG_RANGE_H
#define MD_FORCES_AIREBO_LONG_RANGE_H

#include "forces/distant_sums.h"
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

/* An atom's sums over distant pairs are those of distant_sums.h, in the table's distant_units. */
enum {
    MD_AIREBO_FORCE = MD_DISTANT_FORCE,
    MD_AIREBO_CLOSE_PAIRS = MD_DISTANT_CLOSE_PAIRS,
    MD_AIREBO_ENERGY = MD_DISTANT_ENERGY,
    MD_AIREBO_VIRIAL = MD_DISTANT_VIRIAL,
    MD_AIREBO_SUMS = MD_DISTANT_SUMS
};

/* Returns the coefficients that md_airebo_add_distant needs, which are in those units. */
MD_INLINE md_airebo_radial md_airebo_distant(const md_rebo_common *common, int pair) {
    md_airebo_radial radial = common->distant[pair];
    radial.depth *= common->distant_units;
    return radial;
}

/* Adds the pair at d, if it is `listed`. md_fixed_vector gave r2, and md_rsqrt gave inverse_r. */
MD_INLINE void md_airebo_add_measured(const md_airebo_radial *radial, bool morse, bool listed,
                                      const md_real d[3], md_real r2, md_real inverse_r,
                                      md_real_bits sum[MD_AIREBO_SUMS]) {
    md_real slope;
    md_real energy = md_airebo_energy(radial, morse, r2 * inverse_r, inverse_r, &slope);
    md_distant_add(listed, r2 < radial->close2, energy, slope * inverse_r, d, sum);
}

MD_INLINE void md_airebo_add_distant(const md_airebo_radial *radial, bool morse, bool listed,
                                     const md_real d[3], md_real r2,
                                     md_real_bits sum[MD_AIREBO_SUMS]) {
    md_airebo_add_measured(radial, morse, listed, d, r2, md_rsqrt(r2), sum);
}

/* Returns value v of MD_ADDED_*. The atom takes half of each pair's energy and virial. */
MD_INLINE md_real md_airebo_distant_value(const md_rebo_common *common,
                                          const md_real_bits sum[MD_AIREBO_SUMS], int v) {
    return md_distant_value(common->distant_units, sum, v);
}

#endif
