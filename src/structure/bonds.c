#include "structure/bonds.h"

static double longest_bond(const md_bonded *bonded, int a, int b, double contact) {
    bool sees_a = md_bonded_sees(bonded, a), sees_b = md_bonded_sees(bonded, b);
    if (!sees_a || !sees_b)
        return sees_a || sees_b ? 0 : contact;
    return fmax(md_bonded_switching_region(bonded, a, b).middle,
                md_bonded_switching_region(bonded, b, a).middle);
}

md_status md_bonds_create(md_bonds *bonds, const md_system *system, const md_bonded *bonded,
                          double contact, md_error *error) {
    *bonds = (md_bonds){.system = system};
    double range = MD_MIN_DISTANCE;
    for (int a = 0; a < system->elements.count; a++)
        for (int b = 0; b < system->elements.count; b++) {
            bonds->longest[a][b] = longest_bond(bonded, a, b, contact);
            range = fmax(range, bonds->longest[a][b]);
        }
    return md_host_bins_within(&bonds->host, system, range, error);
}

void md_bonds_destroy(md_bonds *bonds) {
    md_host_bins_destroy(&bonds->host);
}

bool md_bonds_next(const md_bonds *bonds, md_search *search) {
    const uint8_t *species = bonds->system->species;
    while (md_search_next(&bonds->host.bins, search))
        if (md_norm(search->d) < bonds->longest[species[search->centre]][species[search->atom]])
            return true;
    return false;
}

bool md_bonds_normal(double bond[3][3], double normal[3]) {
    double side[2][3];
    for (int k = 0; k < 6; k++)
        side[k / 3][k % 3] = bond[k / 3][k % 3] - bond[2][k % 3];
    md_cross(side[0], side[1], normal);
    double length = md_norm(normal);
    for (int c = 0; c < 3 && length > 0; c++)
        normal[c] /= length;
    return length > 0;
}
