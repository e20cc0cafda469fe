/* The size of a spectrum's FFT window, for the estimate of a run's memory. */
#ifndef MD_MEASURE_SPECTRUM_H
#define MD_MEASURE_SPECTRUM_H

#include "measure/measure.h"

/* The numbers in one window of the context's stage, or 0 if that has no spectrum. */
size_t md_spectrum_window_length(const md_measure_context *context);

#endif
