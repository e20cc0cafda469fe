/* Writes extended XYZ. */
#ifndef MD_FORMATS_XYZ_WRITE_H
#define MD_FORMATS_XYZ_WRITE_H

#include "model/system.h"

#include <stdio.h>

/* Whether the path has the extension of an XYZ file. */
bool md_xyz_is_named(const char *path);

typedef struct {
    const char *name;
    char type; /* R, I or L */
    int width;
    const double *values; /* [atom][width]; NULL leaves the column out */
} md_xyz_extra;

/* What a frame has besides its cell, elements, positions and masses. The layer ids are the last
 * column, unless they are all 0. */
typedef struct {
    const md_xyz_extra *extras;
    int extra_count;
    bool has_velocities;
    int digits;
    double energy, step, time; /* a NaN is left out */
} md_xyz_contents;

void md_xyz_write_frame(FILE *file, const md_system *system, const md_xyz_contents *contents);

/* Writes one frame with velocities, to full precision. A NaN energy is left out. */
md_status md_xyz_write_system(const char *path, const md_system *system, const md_xyz_extra *extras,
                              int extra_count, double energy, md_error *error);

#endif
