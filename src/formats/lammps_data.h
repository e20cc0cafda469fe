/* LAMMPS data files. */
#ifndef MD_FORMATS_LAMMPS_DATA_H
#define MD_FORMATS_LAMMPS_DATA_H

#include "formats/reading.h"

#define MD_FS_PER_PS 1000.0

/* Atoms come in order of id, unwrapped by their image flags, and all axes are periodic. The units
 * are those that the title or a comment names, or else metal. */
md_status md_lammps_read(md_reading *reading, md_error *error);

/* The types that a file of this system has: one for each pair of an element and a mass, in the
 * order in which they first appear. */
typedef struct {
    md_type_elements elements;
    double mass[MD_MAX_TYPES];
} md_lammps_types;

md_status md_lammps_types_of(const md_system *system, md_lammps_types *types, md_error *error);

/* Writes metal units and the atomic style, which has no layer ids. If there is a `charge` for each
 * species, it writes the full style, with the layer ids as molecule ids. The system is rotated into
 * the frame that LAMMPS needs. An open axis gets enough vacuum for the energy to be the same
 * whatever `boundary` says of it. */
md_status md_lammps_write(const char *path, const md_system *system, const double *charge,
                          md_error *error);

#endif
