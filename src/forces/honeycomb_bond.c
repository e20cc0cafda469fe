#include "forces/honeycomb_bond.h"

/* A number with the sign of dE/dr, for a periodic cell of two atoms with bonds of length r. */
static double honeycomb_tension(const md_bonded *bonded, md_system *cell, double r) {
    double side = sqrt(3) * r, energy[2] = {0}, force[2][3] = {0}, virial[2][3][3] = {0};
    cell->cell = (md_cell){{{side, 0, 0}, {side / 2, 1.5 * r, 0}, {0, 0, 1}}, {true, true, false}};
    cell->position[1][1] = r;
    md_list list;
    md_error unused;
    md_reference_sums sums = {2, energy, force, virial};
    bool done = md_list_within(&list, cell, bonded->range, &unused) == MD_OK &&
                bonded->force->reference_system(bonded, cell, &list, &sums, &unused) == MD_OK;
    md_list_destroy(&list);
    return done ? -(virial[0][0][0] + virial[1][0][0]) : NAN;
}

/* Searches from the length at which second neighbours cease to be bonded, up to `longest`. */
static double relax_honeycomb(const md_bonded *bonded, md_system *cell, double longest) {
    const double stride = 0.02;
    double low = bonded->cutoff / sqrt(3) + stride;
    if (low >= longest || !(honeycomb_tension(bonded, cell, low) < 0))
        return NAN;
    while (low < longest && honeycomb_tension(bonded, cell, low + stride) < 0)
        low += stride;
    for (int halving = 1; halving <= 46; halving++)
        if (honeycomb_tension(bonded, cell, low + ldexp(stride, -halving)) < 0)
            low += ldexp(stride, -halving);
    return low < longest ? low : NAN;
}

double md_search_honeycomb_bond(const md_bonded *bonded) {
    int last = bonded->elements.count - 1;
    md_switching_region region = md_bonded_switching_region(bonded, 0, last);
    md_system cell = {0};
    double bond = NAN;
    if (region.middle > 0 && md_system_create(&cell, 2, &(md_error){0}) == MD_OK) {
        cell.species[1] = (uint8_t)last;
        bond = relax_honeycomb(bonded, &cell, region.middle - region.half_width);
    }
    md_system_destroy(&cell);
    return bond;
}
