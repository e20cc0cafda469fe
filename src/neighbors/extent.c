#include "neighbors/extent.h"

#include "base/vector.h"

#include <stdlib.h>

enum { OUTLIERS = MD_EXTENT_SAMPLES / 20 }; /* ignored at each end */

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Returns element k of the sorted fractional coordinates, which continue periodically. */
static double around(const double *sorted, int k) {
    return k < MD_EXTENT_SAMPLES ? sorted[k] : sorted[k - MD_EXTENT_SAMPLES] + 1;
}

static int after_widest_gap(const double *sorted) {
    int best = MD_EXTENT_SAMPLES;
    for (int k = 1; k < MD_EXTENT_SAMPLES; k++)
        if (sorted[k] - sorted[k - 1] > around(sorted, best) - sorted[best - 1])
            best = k;
    return best;
}

static void measure_axis(md_extent *extent, int axis, const double *samples) {
    const double *dual = extent->axes.dual[axis];
    bool periodic = extent->cell.periodic[axis];
    double sorted[MD_EXTENT_SAMPLES];
    for (size_t k = 0; k < MD_EXTENT_SAMPLES; k++) {
        double coordinate = md_dot(dual, &samples[3 * k]);
        sorted[k] = periodic ? coordinate - floor(coordinate) : coordinate;
    }
    qsort(sorted, MD_EXTENT_SAMPLES, sizeof *sorted, ascending);

    int first = 0;
    extent->start[axis] = sorted[OUTLIERS];
    extent->gap[axis] = INFINITY;
    if (periodic) {
        first = after_widest_gap(sorted);
        double gap = around(sorted, first) - sorted[first - 1];
        extent->start[axis] = sorted[first - 1] + gap / 2;
        extent->gap[axis] = gap / md_norm(dual);
    }
    double inner =
        around(sorted, first + MD_EXTENT_SAMPLES - 1 - OUTLIERS) - around(sorted, first + OUTLIERS);
    extent->length[axis] =
        inner / md_norm(dual) * MD_EXTENT_SAMPLES / (MD_EXTENT_SAMPLES - 2.0 * OUTLIERS);
}

md_extent md_extent_measure(const md_cell *cell, const double *samples) {
    md_extent extent = {.cell = *cell, .axes = md_cell_axes(cell)};
    for (int axis = 0; axis < 3; axis++)
        measure_axis(&extent, axis, samples);
    return extent;
}
