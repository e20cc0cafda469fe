/* Makes way for a new output file without losing an old one, and marks the new one as in use. */
#ifndef MD_IO_OUTPUT_PATH_H
#define MD_IO_OUTPUT_PATH_H

#include "base/error.h"

/* Refuses a path that cannot be written, or that a live run holds. Changes nothing. */
md_status md_output_check(const char *path, md_error *error);

/* Moves any file at `path` to <stem>.backup-<n><extension>, which *backup then names and the caller
 * frees. With `overwrite`, removes it instead. */
md_status md_output_clear(const char *path, bool overwrite, char **backup, md_error *error);

/* Returns a descriptor whose shared lock lets readers in and keeps other runs out. Close it last.
 */
int md_output_hold(const char *path);

/* The length of a path without the extension of its last part. */
int md_path_stem_length(const char *path);

#endif
