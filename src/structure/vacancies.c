/* An atom with two bonds points to an empty site. That site is a vacancy if atoms surround it. */
#include "structure/vacancies.h"

#include "structure/bonds.h"

/* A site of a honeycomb has 12 atoms within this many bond lengths. One of a divacancy has 11, and
 * one in a bay of an edge at most 9. */
static const double SURROUNDINGS = 2.3;
enum { FEWEST_AROUND = 10 };

/* Sets the vector from atom i to its empty site, and returns false unless it has two bonds. */
static bool find_empty_site(const md_bonds *bonds, int i, double site[3]) {
    int count = 0;
    site[0] = site[1] = site[2] = 0;
    for (md_search bond = md_search_begin(&bonds->host.bins, i); md_bonds_next(bonds, &bond);
         count++)
        for (int c = 0; c < 3; c++)
            site[c] -= bond.d[c];
    return count == 2;
}

static bool is_surrounded(const md_bonds *bonds, const md_bins *wide, const md_bonded *bonded,
                          int i, const double site[3]) {
    md_search bond = md_search_begin(&bonds->host.bins, i);
    md_bonds_next(bonds, &bond);
    int around = 1;
    for (md_search near = md_search_begin(wide, i); md_search_next(wide, &near);) {
        const double d[3] = {near.d[0] - site[0], near.d[1] - site[1], near.d[2] - site[2]};
        around += md_bonded_sees(bonded, bonds->system->species[near.atom]) &&
                  md_norm(d) < SURROUNDINGS * md_norm(bond.d);
    }
    return around >= FEWEST_AROUND;
}

md_status md_vacancies_find(const md_system *system, const md_bonded *bonded, bool *found,
                            md_error *error) {
    md_bonds bonds;
    md_host_bins wide = {0}; /* made only if some atom has two bonds */
    md_status status = md_bonds_create(&bonds, system, bonded, 0, error);
    *found = false;
    for (int i = 0; i < system->count && status == MD_OK && !*found; i++) {
        double site[3];
        if (!find_empty_site(&bonds, i, site))
            continue;
        if (!wide.image_flags)
            status = md_host_bins_within(&wide, system, SURROUNDINGS * bonded->cutoff + 1, error);
        *found = status == MD_OK && is_surrounded(&bonds, &wide.bins, bonded, i, site);
    }
    md_host_bins_destroy(&wide);
    md_bonds_destroy(&bonds);
    return status;
}
