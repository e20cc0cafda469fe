/* Structure files that md-run does not read, and md-convert does, through ASE. */
#ifndef MD_FORMATS_OTHER_FORMATS_H
#define MD_FORMATS_OTHER_FORMATS_H

#include "base/error.h"

typedef struct {
    const char *title;
    const char *start;      /* the bytes that the file or one of its first lines starts with */
    const char *extensions; /* separated by spaces */
    const char *ase_name;   /* of the format or the compression; NULL if ASE tells it itself */
    bool compressed;
} md_other_format;

/* By the file's first bytes, or else by its name. NULL if it is none of the common ones. */
const md_other_format *md_other_format_of(const char *path);

/* Names the format, and gives the command that converts the file. */
md_status md_other_format_refuse(const char *path, md_error *error);

#endif
