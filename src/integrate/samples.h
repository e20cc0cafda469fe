/* A record of some atoms' motion, taken within the steps, for spectra. */
#ifndef MD_INTEGRATE_SAMPLES_H
#define MD_INTEGRATE_SAMPLES_H

#include <stddef.h>

/* For one atom at one time: its velocity, then direction . W_i. */
enum { MD_TAP_WIDTH = 6 };

/* Sample k is taken (k + 1) x stride steps into the protocol, and goes to row k modulo `rows`. */
typedef struct {
    int count; /* of atoms; 0 for no tap */
    int stride, rows;
    double direction[3];
    int *slot;    /* [atom] its place among them, or -1 */
    float *value; /* [row][slot][MD_TAP_WIDTH]. On a GPU, current only after md_backend_read_tap */
} md_tap;

static inline size_t md_tap_length(const md_tap *tap) {
    return (size_t)tap->rows * (size_t)tap->count * MD_TAP_WIDTH;
}

#endif
