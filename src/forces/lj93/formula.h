#ifndef MD_FORCES_LJ93_FORMULA_H
#define MD_FORCES_LJ93_FORMULA_H

#include "base/real.h"
#include "forces/lj93/lj93.h"

MD_INLINE double md_lj93_formula(const double *coefficient, double r, double *derivative) {
    double inverse_r = 1 / r, ratio = coefficient[MD_LJ93_SIGMA] * inverse_r;
    double cube = ratio * ratio * ratio, attraction = coefficient[MD_LJ93_EPSILON] * cube;
    *derivative = attraction * (3 - 1.2 * cube * cube) * inverse_r;
    return attraction * (2.0 / 15 * cube * cube - 1);
}

#endif
