#include "structure/stacking.h"

#include "neighbors/host_bins.h"

#include <string.h>

/* A layer faces an atom if it has one within this range and cone about the atom's normal. */
static const double FURTHEST = 4.0, LEAST_COSINE = 0.85;

static bool faces_a_layer(const md_bins *bins, const md_system *system, const md_bonded *bonded,
                          int i) {
    double cutoff = bonded->cutoff;
    double bond[3][3], side[2][3], normal[3];
    int bonds = 0;
    for (md_search search = md_search_begin(bins, i); md_search_next(bins, &search);)
        if (md_norm(search.d) < cutoff && bonds++ < 3)
            memcpy(bond[bonds - 1], search.d, sizeof search.d);
    if (bonds != 3)
        return false;
    for (int k = 0; k < 6; k++)
        side[k / 3][k % 3] = bond[k / 3][k % 3] - bond[2][k % 3];
    md_cross(side[0], side[1], normal);
    for (md_search search = md_search_begin(bins, i); md_search_next(bins, &search);)
        if (md_norm(search.d) >= cutoff && bonded->species >> system->species[search.atom] & 1 &&
            fabs(md_dot(search.d, normal)) > LEAST_COSINE * md_norm(search.d) * md_norm(normal))
            return true;
    return false;
}

md_status md_stacking_find(const md_system *system, const md_bonded *bonded, bool *stacked,
                           md_error *error) {
    md_host_bins host;
    md_status status = md_host_bins_create(&host, system->count, error);
    int facing = 0;
    if (status == MD_OK) {
        md_extent extent = md_host_extent(system);
        md_list_criterion criterion =
            md_list_criterion_isotropic(fmax(FURTHEST, bonded->cutoff), 0);
        md_host_bins_fill(&host, system, &extent, &criterion);
        for (int k = 0; k < MD_EXTENT_SAMPLES; k++)
            facing +=
                faces_a_layer(&host.bins, system, bonded, md_extent_sample_atom(k, system->count));
    }
    *stacked = facing > MD_EXTENT_SAMPLES / 20;
    md_host_bins_destroy(&host);
    return status;
}
