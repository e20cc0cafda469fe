#include "structure/honeycomb.h"

#include "base/memory.h"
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

/* The point i a + j b of the primitive cell's vectors. */
static void lattice_point(const md_honeycomb *lattice, double i, double j, double r[3]) {
    r[0] = sqrt(3) * lattice->bond * (i + j / 2);
    r[1] = 1.5 * lattice->bond * j;
    r[2] = 0;
}

/* Rows of lattice points along a meet each point of the supercell once, if there are as many rows
 * as the greatest divisor of the cell vectors' multiples of b. Each is then moved into the cell. */
md_status md_supercell_build(md_system *system, const md_honeycomb *lattice,
                             const int64_t multiples[2][2], md_error *error) {
    const int64_t *u = multiples[0], *v = multiples[1], area = u[0] * v[1] - u[1] * v[0];
    MD_TRY(md_system_create(system, 2 * llabs(area), error));
    system->cell = (md_cell){.vector[2][2] = MD_BOX_MARGIN, .periodic = {true, true, false}};
    for (int k = 0; k < 2; k++)
        lattice_point(lattice, (double)multiples[k][0], (double)multiples[k][1],
                      system->cell.vector[k]);
    int64_t row = llabs(area) / md_greatest_divisor(llabs(u[1]), llabs(v[1]));
    for (int atom = 0; atom < system->count; atom++) {
        int64_t column = atom / 2 % row, line = atom / 2 / row;
        double i = (double)column, j = (double)line, r[3], basis = atom % 2 / 3.0;
        double cells_u = floor((double)(column * v[1] - line * v[0]) / (double)area);
        double cells_v = floor((double)(line * u[0] - column * u[1]) / (double)area);
        lattice_point(lattice, i - cells_u * (double)u[0] - cells_v * (double)v[0] + basis,
                      j - cells_u * (double)u[1] - cells_v * (double)v[1] + basis, r);
        md_scatter(system->position, atom, r);
        MD_TRY(md_system_set_element(system, atom, lattice->element[atom % 2], error));
    }
    return MD_OK;
}

void md_honeycomb_nearest(const md_honeycomb *lattice, const double vector[2],
                          int64_t multiples[2]) {
    double least = INFINITY;
    for (int above = 0; above < 2; above++) {
        double j = floor(vector[1] / (1.5 * lattice->bond)) + above, r[3];
        double i = round(vector[0] / (sqrt(3) * lattice->bond) - j / 2);
        lattice_point(lattice, i, j, r);
        double distance = hypot(r[0] - vector[0], r[1] - vector[1]);
        if (distance < least) {
            least = distance;
            multiples[0] = (int64_t)i;
            multiples[1] = (int64_t)j;
        }
    }
}

/* Returns the number of sites within the radius, and puts the system's atoms there if it has any.
 */
static int64_t lay_disc(md_system *system, const md_honeycomb *lattice, double radius) {
    int64_t count = 0, reach = (int64_t)(radius / (1.5 * lattice->bond)) + 2;
    for (int64_t j = -reach; j <= reach; j++)
        for (int64_t k = 0; k < 4 * reach + 2; k++) {
            int64_t i = k / 2 - reach, sublattice = k % 2;
            double basis = (double)(sublattice + 1) / 3, r[3];
            lattice_point(lattice, (double)i + basis, (double)j + basis, r);
            if (md_norm(r) > radius * (1 + 1e-12))
                continue;
            if (count < system->count) {
                md_scatter(system->position, (int)count, r);
                system->species[count] = (uint8_t)sublattice;
            }
            count++;
        }
    return count;
}

md_status md_flake_build(md_system *system, const md_honeycomb *lattice, double radius,
                         md_error *error) {
    *system = (md_system){0};
    if (radius < lattice->bond)
        return MD_REFUSE(error, "the smallest flake is one hexagon, with a radius of %.4f angstrom",
                         ceil(1e4 * lattice->bond) / 1e4);
    MD_TRY(md_system_create(system, lay_disc(system, lattice, radius), error));
    lay_disc(system, lattice, radius);
    for (int i = 0; i < system->count; i++)
        MD_TRY(md_system_set_element(system, i, lattice->element[system->species[i]], error));
    double width = 2 * radius + MD_BOX_MARGIN;
    system->cell = (md_cell){.vector = {{width, 0, 0}, {0, width, 0}, {0, 0, MD_BOX_MARGIN}}};
    return md_edit_prune(system, 1.2 * lattice->bond, error);
}
