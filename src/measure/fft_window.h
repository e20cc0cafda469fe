/* Resolves one FFT window of velocity and virial samples by frequency.
 *
 * The samples are not tapered. So, by Parseval's theorem, a spectrum integrates to exactly the mean
 * of what it resolves. */
#ifndef MD_MEASURE_FFT_WINDOW_H
#define MD_MEASURE_FFT_WINDOW_H

#include "measure/measure.h"

/* On a GPU, a window of more numbers is transformed in place, and the run waits for that. */
enum { MD_MOST_COPIED_SAMPLES = 1 << 27 };

/* Sums over the sampled atoms, of m |v|^2 and of Re(w* . v), each with its out-of-plane part. */
enum {
    MD_WINDOW_KINETIC,
    MD_WINDOW_KINETIC_OUT_OF_PLANE,
    MD_WINDOW_CURRENT,
    MD_WINDOW_CURRENT_OUT_OF_PLANE,
    MD_WINDOW_SUMS
};

/* Adds those sums to a table that has a row for each frequency, from `column` on. The result
 * does not depend on the number of threads, nor, on the cpu backend, on the processor's vector
 * instructions.
 *
 * *work starts as NULL, and is kept for the next window. On a GPU, a thread downloads the samples
 * and does the transforms while the run goes on: wait for it before reading the table. */
md_status md_fft_window_add(void **work, const md_measure_context *context, md_table *table,
                            size_t column, md_error *error);
md_status md_fft_window_wait(void *work, md_error *error);
void md_fft_window_destroy(void *work);

#endif
