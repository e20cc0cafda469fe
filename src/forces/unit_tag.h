/* The tag "UNITS: metal" or "UNITS: real" in the first line of a LAMMPS potential file. */
#ifndef MD_FORCES_UNIT_TAG_H
#define MD_FORCES_UNIT_TAG_H

#include "base/error.h"

/* Sets how many of the file's energy units make one eV. A file with no tag is in eV. A refusal sets
 * *line. */
md_status md_unit_tag_read(const char *text, double *per_ev, int *line, md_error *error);

#endif
