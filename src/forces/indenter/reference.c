#include "forces/indenter/indenter.h"

double md_indenter_reference(const md_force_term *term, double r, double *derivative) {
    double radius = term->parameter[MD_INDENTER_RADIUS],
           stiffness = term->parameter[MD_INDENTER_STIFFNESS];
    *derivative = -stiffness * (radius - r) * (radius - r);
    return stiffness * (radius - r) * (radius - r) * (radius - r) / 3;
}
