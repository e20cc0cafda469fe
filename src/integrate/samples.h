/* A record of some atoms' motion, taken within the steps, for spectra. */
#ifndef MD_INTEGRATE_SAMPLES_H
#define MD_INTEGRATE_SAMPLES_H

#include <stddef.h>

/* For one atom at one time: its velocity, then direction . W_i. */
enum { MD_SAMPLE_WIDTH = 6 };

/* Sample k is taken (k + 1) x stride steps into the protocol, and goes to row k modulo `rows`. */
typedef struct {
    int count; /* of atoms; 0 for no tap */
    int stride, rows;
    double direction[3];
    int *slot;    /* [atom] its place among them, or -1 */
    float *value; /* [row][slot][MD_SAMPLE_WIDTH]. On a GPU, current only after
                     md_backend_read_samples */
} md_samples;

static inline size_t md_samples_length(const md_samples *samples) {
    return (size_t)samples->rows * (size_t)samples->count * MD_SAMPLE_WIDTH;
}

#endif
