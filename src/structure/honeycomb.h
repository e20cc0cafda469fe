/* Sheets and polycrystals of a honeycomb lattice. Destroy the system after a failure too. */
#ifndef MD_STRUCTURE_HONEYCOMB_H
#define MD_STRUCTURE_HONEYCOMB_H

#include "model/system.h"

typedef struct {
    int element[2]; /* the atomic numbers of the two sublattices */
    double bond;
} md_honeycomb;

/* In angstrom. The cell vector of an open axis serves only to draw a box. */
#define MD_BOX_MARGIN 20.0

static inline int64_t md_greatest_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : md_greatest_divisor(b, a % b);
}

/* The sides of the rectangular four-atom cell. */
void md_honeycomb_cell(const md_honeycomb *lattice, double side[2]);

/* A flat periodic sheet in the plane z = 0, zigzag along x. Opened along either axis, it is a
 * ribbon with no singly bonded atom. */
md_status md_sheet_build(md_system *system, const md_honeycomb *lattice, const int64_t cells[2],
                         md_error *error);

/* The same sheet from two-atom cells, with a along x and b at 60 degrees to it. */
md_status md_primitive_build(md_system *system, const md_honeycomb *lattice, const int64_t cells[2],
                             md_error *error);

/* The same sheet in any cell of the lattice. Each row gives a cell vector as multiples of the
 * primitive cell's a and b. */
md_status md_supercell_build(md_system *system, const md_honeycomb *lattice,
                             const int64_t multiples[2][2], md_error *error);

/* Sets the multiples of the lattice vector that is nearest to a vector in the plane. */
void md_honeycomb_nearest(const md_honeycomb *lattice, const double vector[2],
                          int64_t multiples[2]);

/* A round flake about the origin, which is the middle of a hexagon. No atom dangles by one bond. */
md_status md_flake_build(md_system *system, const md_honeycomb *lattice, double radius,
                         md_error *error);

/* A periodic sheet of Voronoi grains with random centres and orientations. Atoms at the boundaries
 * are thinned out, but not relaxed. */
md_status md_polycrystal_build(md_system *system, const md_honeycomb *lattice, const double size[2],
                               int grains, uint64_t seed, md_error *error);

#endif
