/* Morse: V = depth (y^2 - 2 y), with y = exp(-alpha (r - distance)). */
#ifndef MD_FORCES_MORSE_MORSE_H
#define MD_FORCES_MORSE_MORSE_H

#include "forces/force.h"

enum { MD_MORSE_DEPTH, MD_MORSE_ALPHA, MD_MORSE_DISTANCE, MD_MORSE_CUTOFF };

double md_morse_reference(const md_force_term *term, double r, double *derivative);

#endif
