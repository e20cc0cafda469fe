/* A system from a file of any format that md-run reads. */
#ifndef MD_FORMATS_STRUCTURE_FILE_H
#define MD_FORMATS_STRUCTURE_FILE_H

#include "formats/reading.h"

typedef enum {
    MD_FORMAT_XYZ,
    MD_FORMAT_LAMMPS,
    MD_FORMAT_DUMP,
    MD_FORMAT_POSCAR,
    MD_FORMAT_H5MD,
    MD_FORMAT_COMPRESSED, /* these two are for md-convert */
    MD_FORMAT_OTHER
} md_format;

static inline bool md_format_has_one_frame(md_format format) {
    return format == MD_FORMAT_LAMMPS || format == MD_FORMAT_POSCAR;
}

/* Tells the format from the file's content, or from its name if the content fits none. */
md_status md_structure_format(const char *path, md_format *format, md_error *error);

/* Refuses a format that needs md-convert, and gives the command. */
md_status md_structure_read(md_reading *reading, md_format format, md_error *error);

#endif
