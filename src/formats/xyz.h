/* Extended XYZ and plain XYZ, frame by frame. */
#ifndef MD_FORMATS_XYZ_H
#define MD_FORMATS_XYZ_H

#include "base/lines.h"
#include "formats/reading.h"
#include "formats/xyz_comment.h"
#include "model/system.h"

enum { MD_XYZ_MAX_COLUMNS = 64 };

typedef struct {
    const char *name;
    char type; /* S, R, I or L */
    int width;
    /* [atom][width]. A logical is 1 or 0. A species is the atomic number of its symbol, or minus
     * the number that stands in a symbol's place. Other strings are NaN. */
    double *values;
    size_t capacity;
} md_xyz_column;

typedef struct {
    md_lines lines;
    const md_reading *reading; /* NULL, or it checks the count of each frame */
    int count;                 /* atoms in the current frame; 0 after the last */
    int64_t first_line;        /* where its atom count stands */

    md_xyz_comment comment;
    int column_count;
    bool has_undeclared_columns; /* in a frame with no Properties */
    md_xyz_column columns[MD_XYZ_MAX_COLUMNS];
} md_xyz;

/* Close it after a failure too. */
md_status md_xyz_open(md_xyz *xyz, const char *path, md_error *error);
md_status md_xyz_next(md_xyz *xyz, md_error *error);
void md_xyz_close(md_xyz *xyz);

/* These match names in any case, and give NULL for what the frame lacks. */
const char *md_xyz_value(const md_xyz *xyz, const char *key);
const md_xyz_column *md_xyz_column_of(const md_xyz *xyz, const char *name);
const double *md_xyz_column_values(const md_xyz *xyz, const char *name, int width);

/* The value of a key that the frame has, as exactly `count` numbers or logicals. */
md_status md_xyz_numbers(const md_xyz *xyz, const char *key, double *numbers, int count,
                         md_error *error);

#endif
