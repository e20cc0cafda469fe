/* Nanotubes of a honeycomb lattice. */
#ifndef MD_STRUCTURE_TUBE_H
#define MD_STRUCTURE_TUBE_H

#include "forces/force.h"
#include "structure/honeycomb.h"

/* An (n, m) tube about the z axis. *rolled_length is the whole number of the flat sheet's periods
 * that comes nearest to `length`. With a `bonded` force for the lattice's elements, the tube is
 * relaxed. With NULL it is the sheet rolled up, whose bonds become shorter chords. Destroy the
 * system after a failure too. */
md_status md_tube_build(md_system *system, const md_honeycomb *lattice, const int64_t chirality[2],
                        double length, const md_bonded *bonded, double *rolled_length,
                        md_error *error);

#endif
