/* LAMMPS text dumps, of the styles atom and custom. */
#ifndef MD_FORMATS_LAMMPS_DUMP_H
#define MD_FORMATS_LAMMPS_DUMP_H

#include "formats/reading.h"

/* Atoms come in order of id, unwrapped as far as the columns allow. The units are those of
 * "ITEM: UNITS", or else metal. */
md_status md_lammps_dump_read(md_reading *reading, md_error *error);

#endif
