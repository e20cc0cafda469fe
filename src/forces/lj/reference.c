#include "forces/lj/lj.h"

double md_lj_reference(const md_force_term *term, double r, double *derivative) {
    double epsilon = term->parameter[MD_LJ_EPSILON], sigma = term->parameter[MD_LJ_SIGMA];
    *derivative = 4 * epsilon * (6 * pow(sigma, 6) / pow(r, 7) - 12 * pow(sigma, 12) / pow(r, 13));
    return 4 * epsilon * (pow(sigma / r, 12) - pow(sigma / r, 6));
}
