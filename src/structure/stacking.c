/* The test is geometric, so it also finds a folded sheet, and layers that share an id. */
#include "structure/stacking.h"

#include "structure/bonds.h"
#include "structure/boundaries.h"

#include <string.h>

/* A layer faces an atom if it has one within this range, in angstrom, and this cone about the
 * atom's normal. */
static const double FURTHEST = 4.0, LEAST_COSINE = 0.85;

/* Between two layers, no atom lies at these heights above either. In amorphous carbon some do. */
static const double GAP[2] = {1.0, 2.5};

/* An atom of a layer is less than this far from the plane of its neighbours: 0.3 angstrom in C60.
 */
static const double MOST_BUCKLED = 0.4;

/* Finds the unit normal of an atom with three bonds that lie nearly flat, or returns false. */
static bool find_normal(const md_bins *bins, double cutoff, int i, double normal[3]) {
    double bond[3][3];
    int bonds = 0;
    for (md_search search = md_search_begin(bins, i); md_search_next(bins, &search);)
        if (md_norm(search.d) < cutoff && bonds++ < 3)
            memcpy(bond[bonds - 1], search.d, sizeof search.d);
    return bonds == 3 && md_bonds_normal(bond, normal) &&
           fabs(md_dot(bond[0], normal)) < MOST_BUCKLED;
}

static bool faces_a_layer(const md_bins *bins, const md_system *system, const md_bonded *bonded,
                          int i) {
    double normal[3];
    if (!find_normal(bins, bonded->cutoff, i, normal))
        return false;
    bool faces[2] = {false}, filled[2] = {false}; /* on each side */
    for (md_search search = md_search_begin(bins, i); md_search_next(bins, &search);) {
        if (!md_bonded_sees(bonded, system->species[search.atom]))
            continue;
        double along = md_dot(search.d, normal), height = fabs(along), r = md_norm(search.d);
        if (search.atom == i && height > LEAST_COSINE * r)
            return true; /* its own image, across a gap that is too narrow to be a vacuum */
        if (r > fmax(FURTHEST, bonded->cutoff))
            continue;
        filled[along > 0] |= height > GAP[0] && height < GAP[1];
        faces[along > 0] |= height >= fmax(GAP[1], bonded->cutoff) && height > LEAST_COSINE * r;
    }
    return (faces[0] && !filled[0]) || (faces[1] && !filled[1]);
}

md_status md_stacking_find(const md_system *system, const md_bonded *bonded, bool *stacked,
                           md_error *error) {
    md_host_bins host;
    double reach = fmax(MD_NARROWEST_VACUUM + 1e-6, bonded->cutoff);
    md_status status = md_host_bins_within(&host, system, reach, error);
    int facing = 0;
    for (int k = 0; k < MD_EXTENT_SAMPLES && status == MD_OK; k++)
        facing +=
            faces_a_layer(&host.bins, system, bonded, md_extent_sample_atom(k, system->count));
    *stacked = facing > MD_EXTENT_SAMPLES / 20;
    md_host_bins_destroy(&host);
    return status;
}
