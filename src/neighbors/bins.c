#include "neighbors/bins.h"

/* Bins are this much wider than the range, so that rounding at an edge loses no pair. */
static const double ROUNDING_ROOM = 1e-5; /* angstrom */

uint32_t md_bins_bucket_count(int count) {
    uint32_t buckets = 256;
    while (buckets < (uint32_t)count)
        buckets *= 2;
    return buckets;
}

void md_bins_lay_out(md_bins *bins, const md_shape *shape, const md_list_rule *rule, int count) {
    bins->shape = *shape;
    bins->rule = *rule;
    for (int k = 0; k < 3; k++) {
        /* The range is an ellipsoid, long along the normal. This is its half width on axis k. */
        const double *dual = shape->axes.dual[k];
        double along = md_dot(dual, rule->normal);
        double stretch = 1 / (rule->squash * rule->squash) - 1;
        double width = (rule->cutoff + rule->skin + ROUNDING_ROOM) *
                       sqrt(md_dot(dual, dual) + stretch * along * along);
        bool periodic = shape->cell.periodic[k];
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
