#ifndef MD_FORCES_MORSE_FORMULA_H
#define MD_FORCES_MORSE_FORMULA_H

#include "base/real.h"
#include "forces/morse/morse.h"

MD_INLINE md_real md_morse_formula(const md_real *coefficient, md_real r, md_real *derivative) {
    md_real alpha = coefficient[MD_MORSE_ALPHA];
    md_real y = md_exp2(MD_REAL(M_LOG2E) * alpha * (coefficient[MD_MORSE_DISTANCE] - r));
    md_real scaled = coefficient[MD_MORSE_DEPTH] * y;
    *derivative = 2 * alpha * scaled * (1 - y);
    return scaled * (y - 2);
}

#endif
