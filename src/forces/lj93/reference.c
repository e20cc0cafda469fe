#include "forces/lj93/lj93.h"

double md_lj93_reference(const md_force_term *term, double r, double *derivative) {
    double epsilon = term->parameter[MD_LJ93_EPSILON], sigma = term->parameter[MD_LJ93_SIGMA];
    *derivative =
        epsilon * (3 * pow(sigma, 3) / pow(r, 4) - 18.0 / 15 * pow(sigma, 9) / pow(r, 10));
    return epsilon * (2.0 / 15 * pow(sigma / r, 9) - pow(sigma / r, 3));
}
