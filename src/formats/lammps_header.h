/* The title and the header lines of a LAMMPS data file. */
#ifndef MD_FORMATS_LAMMPS_HEADER_H
#define MD_FORMATS_LAMMPS_HEADER_H

#include "formats/lammps_atoms.h"
#include "formats/words.h"

typedef struct {
    md_lammps_units units; /* with no name until the file gives one */
    int64_t atoms, types;
    bool has_bonds, has_bounds, has_vectors;
    double vector[3][3]; /* the box's origin is left out: moving it changes nothing */
} md_lammps_header;

/* Sets the units if a title or a comment names them, as in "units = real" or "real units". */
md_status md_lammps_parse_units(const char *text, md_lammps_header *header, md_reading *reading,
                                md_error *error);

bool md_lammps_is_header_line(const md_words *line);

md_status md_lammps_parse_header(const md_words *line, md_lammps_header *header,
                                 const md_reading *reading, md_error *error);

#endif
