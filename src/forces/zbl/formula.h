#ifndef MD_FORCES_ZBL_FORMULA_H
#define MD_FORCES_ZBL_FORMULA_H

#include "base/real.h"
#include "forces/zbl/zbl.h"

MD_INLINE md_real md_zbl_formula(const md_real *coefficient, md_real r, md_real *derivative) {
    md_real screened = 0, screened_slope = 0;
    MD_UNROLL
    for (int k = 0; k < 4; k++) {
        md_real part = coefficient[MD_ZBL_HEIGHT + k] * md_exp2(coefficient[MD_ZBL_RATE + k] * r);
        screened += part;
        screened_slope = md_fma(coefficient[MD_ZBL_RATE + k], part, screened_slope);
    }
    md_real inverse_r = md_inverse(r), energy = screened * inverse_r;
    md_real t = md_max(r - coefficient[MD_ZBL_INNER], 0);
    md_real cubic = coefficient[MD_ZBL_CUBIC], quartic = coefficient[MD_ZBL_QUARTIC] * t;
    *derivative = md_fma(MD_REAL(M_LN2), screened_slope, -energy) * inverse_r +
                  t * t * (3 * cubic + 4 * quartic);
    return energy + t * t * t * (cubic + quartic);
}

#endif
