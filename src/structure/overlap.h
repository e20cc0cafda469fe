/* Searches for atoms that lie near each other. */
#ifndef MD_STRUCTURE_OVERLAP_H
#define MD_STRUCTURE_OVERLAP_H

#include "neighbors/host_bins.h"

typedef struct {
    bool found, across_cell;
    int atom[2]; /* the second is the later one */
    double distance;
} md_overlap;

/* Looks for two atoms closer than `distance`, in time linear in their number. */
md_status md_overlap_find(const md_system *system, double distance, md_overlap *overlap,
                          md_error *error);

#endif
