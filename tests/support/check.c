#include "support/check.h"

#include <math.h>

double largest_difference(const double *a, const double *b, size_t count) {
    double largest = 0;
    for (size_t k = 0; k < count; k++) {
        if (isnan(a[k] - b[k]))
            return NAN;
        largest = fmax(largest, fabs(a[k] - b[k]));
    }
    return largest;
}

double largest_magnitude(const double *values, size_t count) {
    double largest = 0;
    for (size_t k = 0; k < count; k++)
        largest = fmax(largest, fabs(values[k]));
    return largest;
}
