/* The bins of bins.h, filled on the host from a system's continuous positions. */
#ifndef MD_NEIGHBORS_HOST_BINS_H
#define MD_NEIGHBORS_HOST_BINS_H

#include "model/system.h"
#include "neighbors/bins.h"

typedef struct {
    md_bins bins;
    int (*image_flags)[3]; /* [atom] the cells that were subtracted */
} md_host_bins;

/* Destroy them after a failure too. */
md_status md_host_bins_create(md_host_bins *host, int count, md_error *error);
void md_host_bins_destroy(md_host_bins *host);

/* Creates and fills bins in which a search finds the atoms within `range`. Destroy them after a
 * failure too. */
md_status md_host_bins_within(md_host_bins *host, const md_system *system, double range,
                              md_error *error);

md_extent md_host_extent(const md_system *system);

void md_host_bins_fill(md_host_bins *host, const md_system *system, const md_extent *extent,
                       const md_list_criterion *criterion);

/* The image that a search has found, as it applies to the continuous positions. */
static inline void md_host_bins_image(const md_host_bins *host, const md_search *search,
                                      int image[3]) {
    for (int k = 0; k < 3; k++)
        image[k] = search->image[k] + host->image_flags[search->centre][k] -
                   host->image_flags[search->atom][k];
}

#endif
