/* Samples of some atoms' velocities and virials, for spectra. The coupled step stores them. */
#ifndef MD_INTEGRATE_SAMPLES_H
#define MD_INTEGRATE_SAMPLES_H

#include <stddef.h>

/* A sample of one atom holds its velocity, and then direction . W_i. */
enum { MD_SAMPLE_WIDTH = 6 };

/* Sample k is taken (k + 1) x stride steps into the stage, and goes to row k modulo `rows`. */
typedef struct {
    int count; /* of sampled atoms; 0 if there are no samples */
    int stride, rows;
    double direction[3];
    int *slot;    /* [atom] its index among the sampled atoms, or -1 */
    float *value; /* [row][slot][MD_SAMPLE_WIDTH]. On a GPU, current only after
                     md_backend_read_samples */
} md_samples;

static inline size_t md_samples_length(const md_samples *samples) {
    return (size_t)samples->rows * (size_t)samples->count * MD_SAMPLE_WIDTH;
}

#endif
