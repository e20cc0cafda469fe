/* Reads a structure from md-run's own output. */
#ifndef MD_FORMATS_H5MD_STRUCTURE_H
#define MD_FORMATS_H5MD_STRUCTURE_H

#include "formats/reading.h"

/* Without stored velocities, the system is at rest. */
md_status md_h5md_read_system(md_reading *reading, md_error *error);

#endif
