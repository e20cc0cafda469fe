#include "neighbors/bins.h"

/* Bins are this much wider than the range, so that rounding at an edge loses no pair. */
static const double ROUNDING_ROOM = 1e-5; /* angstrom */

uint32_t md_bins_bucket_count(int count) {
    uint32_t buckets = 256;
    while (buckets < (uint32_t)count)
        buckets *= 2;
    return buckets;
}

void md_bins_lay_out(md_bins *bins, const md_extent *extent, const md_list_criterion *criterion,
                     int count) {
    bins->extent = *extent;
    bins->criterion = *criterion;
    for (int k = 0; k < 3; k++) {
        /* The range is an ellipsoid, long along the normal. This is its half width on axis k. */
        const double *dual = extent->axes.dual[k];
        double along = md_dot(dual, criterion->normal);
        double stretch = 1 / (criterion->normal_scale * criterion->normal_scale) - 1;
        double width = (criterion->cutoff + criterion->skin + ROUNDING_ROOM) *
                       sqrt(md_dot(dual, dual) + stretch * along * along);
        bool periodic = extent->cell.periodic[k];
        bins->per_unit[k] = periodic ? fmax(1, floor(1 / width)) : 1 / width;
        bins->reach[k] = periodic ? (int)ceil(width) : 1;
    }

    /* A search meets an atom twice only if two bins at most 2 apart on each axis share a bucket.
     * With these irrational fractions of 256 or more buckets, none do. */
    bins->buckets = md_bins_bucket_count(count);
    bins->stride[0] = 1;
    bins->stride[1] = (uint32_t)(bins->buckets * (sqrt(5) - 1) / 2) | 1;
    bins->stride[2] = (uint32_t)(bins->buckets * (sqrt(2) - 1)) | 1;
}
