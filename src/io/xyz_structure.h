/* A system from a frame of extended XYZ, and back. */
#ifndef MD_IO_XYZ_STRUCTURE_H
#define MD_IO_XYZ_STRUCTURE_H

#include "io/xyz.h"
#include "model/settings.h"

/* From the frame in hand. Destroy the system after a failure too. */
md_status md_xyz_to_system(const md_xyz *xyz, md_system *system, md_error *error);

/* From a frame counted from 0, or the last if `frame` is negative. *first_atom_line gets the line
 * of atom 0, for messages. Atoms are marked for the groups by column of `settings`, unless that is
 * NULL. */
md_status md_xyz_read_system(const char *path, int64_t frame, const md_settings *settings,
                             md_system *system, int64_t *first_atom_line, md_error *error);

typedef struct {
    const char *name;
    char type; /* R, I or L */
    int width;
    const double *values; /* [atom][width]; NULL leaves the column out */
} md_xyz_extra;

/* With `mass` and `vel` columns and then the extras, to full precision. A NaN energy is left out.
 */
md_status md_xyz_write_system(const char *path, const md_system *system, const md_xyz_extra *extras,
                              int extra_count, double energy, md_error *error);

#endif
