#include "neighbors/extent.h"

#include "base/vector.h"

#include <stdlib.h>

enum { OUTLIERS = MD_SHAPE_SAMPLES / 20 }; /* ignored at each end */

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorted fractions, continued periodically. */
static double around(const double *sorted, int k) {
    return k < MD_SHAPE_SAMPLES ? sorted[k] : sorted[k - MD_SHAPE_SAMPLES] + 1;
}

static int after_widest_gap(const double *sorted) {
    int best = MD_SHAPE_SAMPLES;
    for (int k = 1; k < MD_SHAPE_SAMPLES; k++)
        if (sorted[k] - sorted[k - 1] > around(sorted, best) - sorted[best - 1])
            best = k;
    return best;
}

static void measure_axis(md_shape *shape, int axis, const double *samples) {
    const double *dual = shape->axes.dual[axis];
    bool periodic = shape->cell.periodic[axis];
    double sorted[MD_SHAPE_SAMPLES];
    for (size_t k = 0; k < MD_SHAPE_SAMPLES; k++) {
        double coordinate = md_dot(dual, &samples[3 * k]);
        sorted[k] = periodic ? coordinate - floor(coordinate) : coordinate;
    }
    qsort(sorted, MD_SHAPE_SAMPLES, sizeof *sorted, ascending);

    int first = 0;
    shape->start[axis] = sorted[OUTLIERS];
    shape->gap[axis] = INFINITY;
    if (periodic) {
        first = after_widest_gap(sorted);
        double gap = around(sorted, first) - sorted[first - 1];
        shape->start[axis] = sorted[first - 1] + gap / 2;
        shape->gap[axis] = gap / md_norm(dual);
    }
    double inner =
        around(sorted, first + MD_SHAPE_SAMPLES - 1 - OUTLIERS) - around(sorted, first + OUTLIERS);
    shape->extent[axis] =
        inner / md_norm(dual) * MD_SHAPE_SAMPLES / (MD_SHAPE_SAMPLES - 2.0 * OUTLIERS);
}

md_shape md_shape_measure(const md_cell *cell, const double *samples) {
    md_shape shape = {.cell = *cell, .axes = md_cell_axes(cell)};
    for (int axis = 0; axis < 3; axis++)
        measure_axis(&shape, axis, samples);
    return shape;
}
