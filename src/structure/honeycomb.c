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

/* Twice the dot product of two vectors, given on unit axes at 60 degrees. Whole numbers decide
 * exactly which atoms lie on the seam. */
static int64_t dot60(const int64_t a[2], const int64_t b[2]) {
    return 2 * a[0] * b[0] + 2 * a[1] * b[1] + a[0] * b[1] + a[1] * b[0];
}

static int64_t greatest_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : greatest_divisor(b, a % b);
}

/* The fraction of `axis` at which a point lies, or -1 if that is outside [0, 1). The point is given
 * in thirds of the lattice vectors. */
static double fraction_of(const int64_t thirds[2], const int64_t axis[2]) {
    int64_t along = dot60(thirds, axis), whole = 3 * dot60(axis, axis);
    return along >= 0 && along < whole ? (double)along / (double)whole : -1;
}

md_status md_tube_build(md_system *system, const md_honeycomb *lattice, const int64_t chirality[2],
                        double length, md_error *error) {
    const int64_t n = chirality[0], m = chirality[1], *around = chirality;
    *system = (md_system){0};
    if (dot60(around, around) < 18)
        return MD_REFUSE(error, "the tube is too narrow: the narrowest are (3, 0) and (2, 2)");
    const int64_t divisor = greatest_divisor(2 * m + n, 2 * n + m);
    const int64_t along[2] = {(2 * m + n) / divisor, -(2 * n + m) / divisor};
    double unit = sqrt(1.5) * lattice->bond; /* a vector's length is this times the root of dot60 */
    double radius = unit * sqrt((double)dot60(around, around)) / (2 * M_PI);
    double period = unit * sqrt((double)dot60(along, along));
    int64_t periods = llround(fmax(length / period, 1));
    MD_TRY(md_system_create(system, 2 * dot60(around, around) / divisor * periods, error));
    double width = 2 * radius + MD_BOX_MARGIN;
    system->cell = (md_cell){{{width, 0, 0}, {0, width, 0}, {0, 0, (double)periods * period}},
                             {false, false, true}};

    int atom = 0, per_period = (int)(system->count / periods);
    for (int64_t j = along[1] - 1; j <= m; j++)
        for (int64_t k = -2; k <= 2 * (n + along[0]) + 1; k++) {
            int64_t sublattice = k & 1, i = (k - sublattice) / 2;
            const int64_t thirds[2] = {3 * i + sublattice, 3 * j + sublattice};
            double turn = fraction_of(thirds, around), height = fraction_of(thirds, along);
            if (turn < 0 || height < 0)
                continue;
            for (int p = 0; p < periods; p++) {
                int copy = p * per_period + atom;
                system->position[0][copy] = radius * cos(2 * M_PI * turn);
                system->position[1][copy] = radius * sin(2 * M_PI * turn);
                system->position[2][copy] = (p + height) * period;
                MD_TRY(md_system_set_element(system, copy, lattice->element[sublattice], error));
            }
            atom++;
        }
    return MD_OK;
}
