/* Resolves one FFT window of velocity and virial samples by frequency.
 *
 * The samples are not tapered. So, by Parseval's theorem, a spectrum integrates to exactly the mean
 * of what it resolves. */
#ifndef MD_MEASURE_FFT_WINDOW_H
#define MD_MEASURE_FFT_WINDOW_H

#include "measure/measure.h"

/* Sums over the sampled atoms, of m |v|^2 and of Re(w* . v), each with its out-of-plane part. */
enum {
    MD_WINDOW_KINETIC,
    MD_WINDOW_KINETIC_OUT_OF_PLANE,
    MD_WINDOW_CURRENT,
    MD_WINDOW_CURRENT_OUT_OF_PLANE,
    MD_WINDOW_SUMS
};

/* Adds those sums to a table that has a row for each frequency, from `column` on. The result
 * depends on neither the number of threads nor the processor's vector instructions. */
md_status md_fft_window_add(const md_measure_context *context, md_table *table, size_t column,
                            md_error *error);

#endif
