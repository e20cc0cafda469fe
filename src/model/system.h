/* Atoms in a cell, as a structure of arrays in double precision. */
#ifndef MD_MODEL_SYSTEM_H
#define MD_MODEL_SYSTEM_H

#include "base/limits.h"
#include "model/cell.h"
#include "model/frame.h"

/* The distinct elements of a system. A species is an index into this. */
typedef struct {
    int count;
    int number[MD_MAX_ELEMENTS];
} md_elements;

/* The species of the element with this atomic number, or -1. */
static inline int md_elements_find(const md_elements *elements, int number) {
    for (int species = 0; species < elements->count; species++)
        if (elements->number[species] == number)
            return species;
    return -1;
}

typedef struct {
    int count;
    md_cell cell;
    md_elements elements;
    double *position[3]; /* continuous: never wrapped into the cell */
    double *velocity[3];
    double *mass;
    uint8_t *species;
    int *layer;        /* the id of each atom's layer, which never changes in a run */
    bool layers_given; /* by a builder or a file, so that they need not be found from the bonds */
    uint32_t *groups;  /* a bit for each of the config's groups, and MD_FROZEN_BY_INPUT */
} md_system;

/* Whether an atom is of the element with this atomic number. */
static inline bool md_system_is(const md_system *system, int atom, int number) {
    return system->elements.number[system->species[atom]] == number;
}

#define MD_FROZEN_BY_INPUT (1U << MD_MAX_GROUPS) /* the input fixes the atom */

/* Refuses a number of atoms that no run could take. */
md_status md_system_check_count(int64_t count, md_error *error);

/* Creates `count` atoms at rest at the origin. Here and below, destroy the system after a failure
 * too. */
md_status md_system_create(md_system *system, int64_t count, md_error *error);

md_status md_system_from_arrays(md_system *system, const md_atoms *atoms, md_error *error);
md_status md_system_copy(md_system *copy, const md_system *system, md_error *error);
void md_system_destroy(md_system *system);

/* Makes an atom the element with this atomic number, at its standard mass. */
md_status md_system_set_element(md_system *system, int atom, int number, md_error *error);

/* Checks and sets an atom from a file. A NULL mass is the element's standard one. */
md_status md_system_set_atom(md_system *system, int atom, double number, const double *mass,
                             const double position[3], const double velocity[3], md_error *error);

/* Checks and sets a layer id from a file. */
md_status md_system_set_layer(md_system *system, int atom, double id, md_error *error);

/* Finds the largest layer id, and refuses if `more` ids would not fit above it. */
md_status md_system_last_layer(const md_system *system, int more, int *last, md_error *error);

md_status md_system_check_motion(const double position[3], const double velocity[3],
                                 md_error *error);

/* Takes the cell, positions and velocities of a system of the same atoms. */
void md_system_take_motion(md_system *system, const md_system *from);

/* Takes the cell, positions and any velocities of a frame. */
void md_system_take_frame(md_system *system, const md_frame *frame);

/* Maps the positions and the cell by the deformation gradient F. */
void md_system_deform(md_system *system, const md_matrix *deformation);

double md_system_least_mass(const md_system *system);
double md_system_total_mass(const md_system *system);

#endif
