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

/* The sides of the rectangular four-atom cell. */
void md_honeycomb_cell(const md_honeycomb *lattice, double side[2]);

/* A flat periodic sheet in the plane z = 0, zigzag along x. Opened along either axis, it is a
 * ribbon with no singly bonded atom. */
md_status md_sheet_build(md_system *system, const md_honeycomb *lattice, const int64_t cells[2],
                         md_error *error);

/* The same sheet from two-atom cells, with a along x and b at 60 degrees to it. */
md_status md_primitive_build(md_system *system, const md_honeycomb *lattice, const int64_t cells[2],
                             md_error *error);

/* A periodic sheet of Voronoi grains with random centres and orientations. Atoms at the boundaries
 * are thinned out, but not relaxed. */
md_status md_polycrystal_build(md_system *system, const md_honeycomb *lattice, const double size[2],
                               int grains, uint64_t seed, md_error *error);

#endif
