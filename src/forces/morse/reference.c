#include "forces/morse/morse.h"

double md_morse_reference(const md_force_term *term, double r, double *derivative) {
    double depth = term->parameter[MD_MORSE_DEPTH], alpha = term->parameter[MD_MORSE_ALPHA];
    double stretch = r - term->parameter[MD_MORSE_DISTANCE];
    *derivative = 2 * alpha * depth * (exp(-alpha * stretch) - exp(-2 * alpha * stretch));
    return depth * (exp(-2 * alpha * stretch) - 2 * exp(-alpha * stretch));
}
