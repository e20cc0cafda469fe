/* Atoms in a cell, as a structure of arrays in double precision. */
#ifndef MD_MODEL_SYSTEM_H
#define MD_MODEL_SYSTEM_H

#include "model/cell.h"
#include "model/frame.h"
#include "model/limits.h"

/* The distinct elements of a system. A species is an index into this. */
typedef struct {
    int count;
    int number[MD_MAX_ELEMENTS];
} md_elements;

typedef struct {
    int count;
    md_cell cell;
    md_elements elements;
    double *position[3]; /* continuous: never wrapped into the cell */
    double *velocity[3];
    double *mass;
    uint8_t *species;
} md_system;

/* `count` atoms at rest at the origin. Here and below, destroy the system after a failure too. */
md_status md_system_create(md_system *system, int64_t count, md_error *error);

md_status md_system_copy(md_system *copy, const md_system *system, md_error *error);
void md_system_destroy(md_system *system);

/* Makes an atom the element with this atomic number, at its standard mass. */
md_status md_system_set_element(md_system *system, int atom, int number, md_error *error);

/* Checks and sets an atom from a file. A NULL mass is the element's standard one. */
md_status md_system_set_atom(md_system *system, int atom, double number, const double *mass,
                             const double position[3], const double velocity[3], md_error *error);

/* Takes the positions and velocities of a frame. */
void md_system_take_frame(md_system *system, const md_frame *frame);

double md_system_total_mass(const md_system *system);

#endif
