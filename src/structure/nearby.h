/* Visits the atoms in the bins around one atom. Unlike the search for pairs, this takes no account
 * of periodic images: it meets each atom once at most, so the range may be far longer than the
 * cell. The caller tests the distance. */
#ifndef MD_STRUCTURE_NEARBY_H
#define MD_STRUCTURE_NEARBY_H

#include "neighbors/host_bins.h"

/* Destroy the bins after a failure too. */
md_status md_nearby_create(md_host_bins *host, const md_system *system, double range,
                           md_error *error);

/* Steps a search of those bins to the next atom, and returns false after the last. It meets every
 * atom that has an image within the range, the central atom included, and some others. */
bool md_nearby_next(const md_bins *bins, md_search *search);

#endif
