#ifndef MD_FORCES_INDENTER_FORMULA_H
#define MD_FORCES_INDENTER_FORMULA_H

#include "base/real.h"
#include "forces/indenter/indenter.h"

MD_INLINE double md_indenter_formula(const double *coefficient, double r, double *derivative) {
    double depth = coefficient[MD_INDENTER_RADIUS] - r;
    double push = coefficient[MD_INDENTER_STIFFNESS] * depth * depth;
    *derivative = -push;
    return push * depth / 3;
}

#endif
