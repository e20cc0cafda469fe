#include "structure/honeycomb.h"

#include "structure/edit.h"

#include <math.h>

/* The four atoms of the rectangular cell, as fractions of its sides. The sublattices alternate. */
static const double BASIS[4][2] = {{0, 0}, {0.5, 1.0 / 6}, {0.5, 0.5}, {0, 2.0 / 3}};

void md_honeycomb_cell(const md_honeycomb *lattice, double side[2]) {
    side[0] = sqrt(3) * lattice->bond;
    side[1] = 3 * lattice->bond;
}

md_status md_sheet_build(md_system *system, const md_honeycomb *lattice, const int64_t cells[2],
                         md_error *error) {
    MD_TRY(md_system_create(system, 4 * cells[0] * cells[1], error));
    double side[2];
    md_honeycomb_cell(lattice, side);
    system->cell = (md_cell){.vector = {{(double)cells[0] * side[0], 0, 0},
                                        {0, (double)cells[1] * side[1], 0},
                                        {0, 0, MD_BOX_MARGIN}},
                             .periodic = {true, true, false}};
    for (int atom = 0; atom < system->count; atom++) {
        const int64_t cell[2] = {atom / 4 % cells[0], atom / 4 / cells[0]};
        for (int c = 0; c < 2; c++)
            system->position[c][atom] = ((double)cell[c] + BASIS[atom % 4][c]) * side[c];
        MD_TRY(md_system_set_element(system, atom, lattice->element[atom % 2], error));
    }
    return MD_OK;
}

md_status md_primitive_build(md_system *system, const md_honeycomb *lattice, const int64_t cells[2],
                             md_error *error) {
    MD_TRY(md_system_create(system, 2, error));
    double side[2];
    md_honeycomb_cell(lattice, side);
    system->cell =
        (md_cell){.vector = {{side[0], 0, 0}, {side[0] / 2, side[1] / 2, 0}, {0, 0, MD_BOX_MARGIN}},
                  .periodic = {true, true, false}};
    for (int atom = 0; atom < 2; atom++) {
        for (int c = 0; c < 2; c++)
            system->position[c][atom] = BASIS[atom][c] * side[c];
        MD_TRY(md_system_set_element(system, atom, lattice->element[atom], error));
    }
    return md_edit_repeat(system, (int64_t[]){cells[0], cells[1], 1}, error);
}
