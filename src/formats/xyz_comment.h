/* The second line of an XYZ frame: key=value pairs, or free text. */
#ifndef MD_FORMATS_XYZ_COMMENT_H
#define MD_FORMATS_XYZ_COMMENT_H

#include "base/error.h"

enum { MD_XYZ_MAX_KEYS = 256 };

typedef struct {
    char *text; /* cut into the words below; the owner frees it */
    int count;
    const char *keys[MD_XYZ_MAX_KEYS];
    char *values[MD_XYZ_MAX_KEYS];
    const char *hint; /* NULL, or a word of free text that seems to give a cell or a unit */
} md_xyz_comment;

md_status md_xyz_comment_parse(md_xyz_comment *comment, const char *line, md_error *error);

/* Matches the key in any case, and gives NULL if the line lacks it. */
char *md_xyz_comment_find(const md_xyz_comment *comment, const char *key);

#endif
