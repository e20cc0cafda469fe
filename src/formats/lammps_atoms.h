/* The atoms of a LAMMPS data file or dump, and the unit styles that they may be in. */
#ifndef MD_FORMATS_LAMMPS_ATOMS_H
#define MD_FORMATS_LAMMPS_ATOMS_H

#include "formats/reading.h"

typedef struct {
    const char *name;
    double length, time, mass; /* in angstrom, fs and amu */
} md_lammps_units;

extern const md_lammps_units md_lammps_metal;

/* Refuses an unknown style, and lj. */
md_status md_lammps_find_units(const char *name, md_lammps_units *units, md_error *error);

/* In the file's units. */
typedef struct {
    int64_t id, line, molecule;
    int type;     /* from 1; 0 if not given */
    int labelled; /* the atomic number that its label spells, or 0 */
    uint32_t groups;
    double mass; /* 0 if not given */
    double position[3], velocity[3];
} md_lammps_atom;

typedef struct {
    md_lammps_units units;
    md_cell cell;
    md_lammps_atom *atom; /* the owner frees it */
    size_t count, capacity;
} md_lammps_atoms;

md_status md_lammps_atoms_add(md_lammps_atoms *atoms, const md_lammps_atom *atom, md_error *error);

/* By id, and then by line. */
void md_lammps_atoms_sort(md_lammps_atoms *atoms);

/* Makes sorted atoms the reading's system. Molecule ids become layer ids, unless they are all 0. */
md_status md_lammps_atoms_convert(const md_lammps_atoms *atoms, md_reading *reading,
                                  md_error *error);

#endif
