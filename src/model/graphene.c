#include "model/graphene.h"

#include "model/elements.h"

#include <math.h>

/* The third cell vector is open, so it serves only to draw a box. */
static const double BOX_HEIGHT = 20;

/* Fractions of the cell. Cut free, the sheet has zigzag edges with no singly bonded atom. */
static const double BASIS[4][2] = {{0, 0}, {0.5, 1.0 / 6}, {0.5, 0.5}, {0, 2.0 / 3}};

md_status md_graphene_build(md_system *system, const int64_t cells[2], double bond,
                            md_error *error) {
    MD_TRY(md_system_create(system, 4 * cells[0] * cells[1], error));
    const double side[2] = {sqrt(3) * bond, 3 * bond};
    system->cell = (md_cell){.vector = {{(double)cells[0] * side[0], 0, 0},
                                        {0, (double)cells[1] * side[1], 0},
                                        {0, 0, BOX_HEIGHT}},
                             .periodic = {true, true, false}};
    for (int atom = 0; atom < system->count; atom++) {
        const int64_t cell[2] = {atom / 4 % cells[0], atom / 4 / cells[0]};
        for (int c = 0; c < 2; c++)
            system->position[c][atom] = ((double)cell[c] + BASIS[atom % 4][c]) * side[c];
        MD_TRY(md_system_set_element(system, atom, MD_CARBON, error));
    }
    return MD_OK;
}
