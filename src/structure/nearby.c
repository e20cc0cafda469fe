#include "structure/nearby.h"

md_status md_nearby_create(md_host_bins *host, const md_system *system, double range,
                           md_error *error) {
    MD_TRY(md_host_bins_within(host, system, range, error));
    for (int k = 0; k < 3; k++)
        host->bins.reach[k] = 1; /* a longer reach leads only to further images of the same bin */
    return MD_OK;
}

/* On an axis of one or two bins, a step across the boundary leads to a bin that is visited anyway.
 */
static bool repeats_a_bin(const md_bins *bins, const md_search *search) {
    for (int k = 0; k < 3; k++)
        if (search->image[k] != 0 && bins->per_unit[k] <= 2)
            return true;
    return false;
}

bool md_nearby_next(const md_bins *bins, md_search *search) {
    if (search->atom >= 0)
        search->atom = bins->next[search->atom];
    while (search->atom < 0 || repeats_a_bin(bins, search))
        if (!md_search_next_bin(bins, search))
            return false;
    return true;
}
