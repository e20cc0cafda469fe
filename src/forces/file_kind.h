/* Tells what a potential file is for, so that a refusal can name it. */
#ifndef MD_FORCES_FILE_KIND_H
#define MD_FORCES_FILE_KIND_H

#include "base/error.h"

/* A kind of file that md-run reads. */
typedef struct {
    const char *title, *key; /* as a message writes it, and the key of `potential` that takes it */
    int variant;             /* tells apart the formats of one key */
} md_file_format;

/* Returns the format and sets the line that shows it, or returns NULL. */
const md_file_format *md_potential_file_format(const char *text, int *line);

/* Refuses a file of this format that the config gave to another key. */
md_status md_potential_file_refuse_key(const md_file_format *format, md_error *error);

/* Returns words that complete "the file looks like ...", from its text or else from its name.
 * Returns NULL for a plain Tersoff file, and for one of no known kind. */
const char *md_potential_file_kind(const char *path, const char *text);

#endif
