/* A system from a frame of extended XYZ. */
#ifndef MD_FORMATS_XYZ_STRUCTURE_H
#define MD_FORMATS_XYZ_STRUCTURE_H

#include "formats/reading.h"
#include "formats/xyz.h"

/* Makes the current frame the reading's system. */
md_status md_xyz_convert(const md_xyz *xyz, md_reading *reading, md_error *error);

md_status md_xyz_read(md_reading *reading, md_error *error);

#endif
