#ifndef MD_FORCES_LJ_FORMULA_H
#define MD_FORCES_LJ_FORMULA_H

#include "base/real.h"
#include "forces/lj/lj.h"

MD_INLINE md_real md_lj_formula(const md_real *coefficient, md_real r, md_real *derivative) {
    md_real inverse_r = md_inverse(r), ratio = coefficient[MD_LJ_SIGMA] * inverse_r;
    md_real cube = ratio * ratio * ratio, sixth = cube * cube;
    md_real attraction = 4 * coefficient[MD_LJ_EPSILON] * sixth;
    *derivative = attraction * md_fma(-12, sixth, 6) * inverse_r;
    return attraction * (sixth - 1);
}

#endif
