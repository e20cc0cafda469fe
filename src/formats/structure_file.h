/* A system from a file of any format that md-run reads: XYZ, LAMMPS data or its own H5MD. */
#ifndef MD_FORMATS_STRUCTURE_FILE_H
#define MD_FORMATS_STRUCTURE_FILE_H

#include "model/settings.h"
#include "model/system.h"

typedef enum { MD_FORMAT_XYZ, MD_FORMAT_LAMMPS, MD_FORMAT_H5MD } md_format;

/* Tells the format from the file's content. */
md_status md_structure_format(const char *path, md_format *format, md_error *error);

/* Reads structure.file. For a text file, *lines gets each atom's line, for messages. The caller
 * frees that and destroys the system, after a failure too. */
md_status md_structure_read(const md_settings *settings, md_format format, md_system *system,
                            int64_t **lines, md_error *error);

#endif
