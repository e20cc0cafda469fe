/* The keys and columns of an XYZ frame that do not become part of a system. */
#ifndef MD_FORMATS_XYZ_UNUSED_H
#define MD_FORMATS_XYZ_UNUSED_H

#include "formats/reading.h"
#include "formats/xyz.h"

/* Adds them to the reading's list, unless they are known to describe results or origins. Refuses
 * velocities whose unit is unknown. */
md_status md_xyz_name_unused(const md_xyz *xyz, md_reading *reading, md_error *error);

#endif
