#include "structure/overlap.h"

md_status md_overlap_find(const md_system *system, double distance, md_overlap *overlap,
                          md_error *error) {
    *overlap = (md_overlap){0};
    md_host_bins host;
    md_status status = md_host_bins_within(&host, system, distance, error);
    for (int i = 0; status == MD_OK && i < system->count && !overlap->found; i++) {
        md_search search = md_search_begin(&host.bins, i);
        if (!md_search_next(&host.bins, &search))
            continue;
        int image[3];
        md_host_bins_image(&host, &search, image);
        *overlap = (md_overlap){
            true, image[0] || image[1] || image[2], {i, search.atom}, md_norm(search.d)};
    }
    md_host_bins_destroy(&host);
    return status;
}
