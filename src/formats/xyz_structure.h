/* A system from a frame of extended XYZ. */
#ifndef MD_FORMATS_XYZ_STRUCTURE_H
#define MD_FORMATS_XYZ_STRUCTURE_H

#include "formats/xyz.h"
#include "model/settings.h"

/* Converts the current frame. Destroy the system after a failure too. */
md_status md_xyz_to_system(const md_xyz *xyz, md_system *system, md_error *error);

/* Reads a frame counted from 0, or the last if `frame` is negative. *first_atom_line gets the line
 * of atom 0, for messages. Unless `settings` is NULL, the atoms get the bits of its groups that a
 * column chooses. */
md_status md_xyz_read_system(const char *path, int64_t frame, const md_settings *settings,
                             md_system *system, int64_t *first_atom_line, md_error *error);

#endif
