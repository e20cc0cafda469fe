#include "forces/zbl/zbl.h"

/* Derivative number `order` of the screening function phi(r / a), with respect to r. */
static double screening(const int z[2], double r, int order) {
    const double terms[4][2] = {
        {0.18175, -3.19980}, {0.50986, -0.94229}, {0.28022, -0.40290}, {0.02817, -0.20162}};
    double a = 0.46850 / (pow(z[0], 0.23) + pow(z[1], 0.23)), sum = 0;
    for (int k = 0; k < 4; k++)
        sum += terms[k][0] * pow(terms[k][1] / a, order) * exp(terms[k][1] * r / a);
    return sum;
}

/* Sets V and its first two derivatives, without the added terms. */
static void unswitched(const int z[2], double r, double v[3]) {
    double charge = 14.399645 * z[0] * z[1];
    double phi = screening(z, r, 0), phi1 = screening(z, r, 1), phi2 = screening(z, r, 2);
    v[0] = charge * phi / r;
    v[1] = charge * (phi1 / r - phi / (r * r));
    v[2] = charge * (phi2 / r - 2 * phi1 / (r * r) + 2 * phi / (r * r * r));
}

double md_zbl_reference(const md_force_term *term, double r, double *derivative) {
    double inner = term->parameter[MD_ZBL_INNER], outer = term->parameter[MD_ZBL_OUTER];
    double here[3], end[3], L = outer - inner, t = fmax(r - inner, 0);
    unswitched(term->atomic_number, r, here);
    unswitched(term->atomic_number, outer, end);
    double K3 = (L * end[2] - 3 * end[1]) / (3 * pow(L, 2));
    double K4 = (2 * end[1] - L * end[2]) / (4 * pow(L, 3));
    *derivative = here[1] + 3 * K3 * pow(t, 2) + 4 * K4 * pow(t, 3);
    return here[0] + K3 * pow(t, 3) + K4 * pow(t, 4);
}
