/* An atom's sums over distant pairs, for a force that is smooth and bounded there. The sums are
 * integers, so their order changes no bit. The force chooses their units, as small as lets one
 * addend fit the mantissa of md_real with a bit to spare. */
#ifndef MD_FORCES_DISTANT_SUMS_H
#define MD_FORCES_DISTANT_SUMS_H

#include "base/fixed_point.h"
#include "forces/force.h"

enum {
    MD_DISTANT_FORCE = 0,
    MD_DISTANT_ENERGY = 3, /* a step that needs only forces has no sums from here on */
    MD_DISTANT_VIRIAL,     /* xx, yy, zz, yz, xz, xy */
    MD_DISTANT_SUMS = MD_DISTANT_VIRIAL + 6
};

MD_INLINE md_real_bits md_rounded_product(md_real a, md_real b) {
    return md_bits_of(md_fma(a, b, MD_ROUNDER)) - md_bits_of(MD_ROUNDER);
}

/* Adds the pair at d, if it is `listed`. Its energy V and its pull (dV/dr) / r are in the sums'
 * units, and may be anything for a pair that is `close` or not listed. Returns whether it is
 * listed, but too close for these sums. */
MD_INLINE bool md_distant_add(bool listed, bool close, md_real energy, md_real pull,
                              const md_real d[3], md_real_bits sum[MD_DISTANT_SUMS]) {
    bool distant = listed & !close;
    pull = distant ? pull : 0;

    sum[MD_DISTANT_ENERGY] += md_rounded_product(distant ? energy : 0, 1);
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        sum[MD_DISTANT_FORCE + c] += md_rounded_product(pull, d[c]);
        sum[MD_DISTANT_VIRIAL + c] += md_rounded_product(pull * d[c], d[c]);
        sum[MD_DISTANT_VIRIAL + 3 + c] += md_rounded_product(pull * d[(c + 1) % 3], d[(c + 2) % 3]);
    }
    return listed & close;
}

/* Returns value v of MD_ADDED_*, from sums with this many units in one eV. The atom takes half of
 * each pair's energy and virial. */
MD_INLINE md_real md_distant_value(md_real units, const md_real_bits sum[MD_DISTANT_SUMS], int v) {
    int a = (v - MD_ADDED_VIRIAL) / 3, b = (v - MD_ADDED_VIRIAL) % 3;
    md_real_bits total = v < MD_ADDED_ENERGY ? sum[MD_DISTANT_FORCE + v]
                         : v == MD_ADDED_ENERGY
                             ? sum[MD_DISTANT_ENERGY]
                             : -sum[MD_DISTANT_VIRIAL + (a == b ? a : 6 - a - b)];
    return MD_REAL((md_signed_fixed)total) * MD_REAL(v < MD_ADDED_ENERGY ? 1 : 0.5) *
           md_inverse(units);
}

#endif
