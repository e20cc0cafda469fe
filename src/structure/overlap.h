/* Searches for atoms that lie near each other. */
#ifndef MD_STRUCTURE_OVERLAP_H
#define MD_STRUCTURE_OVERLAP_H

#include "neighbors/host_bins.h"

/* Creates and fills bins in which a search finds the atoms within `range`. Destroy them after a
 * failure too. */
md_status md_bins_within(md_host_bins *host, const md_system *system, double range,
                         md_error *error);

typedef struct {
    bool found, across_cell;
    int atom[2]; /* the second is the later one */
    double distance;
} md_overlap;

/* Looks for two atoms closer than `distance`, in time linear in their number. */
md_status md_overlap_find(const md_system *system, double distance, md_overlap *overlap,
                          md_error *error);

#endif
