/* Replaces output files so that no kill, full disk or second run can lose an old one. A new file is
 * written as a temporary file, <path>.part, and then renamed. */
#ifndef MD_FORMATS_OUTPUT_PATH_H
#define MD_FORMATS_OUTPUT_PATH_H

#include "base/error.h"

#define MD_TEMPORARY_SUFFIX ".part"
#define MD_CHECKPOINT_SUFFIX ".ckpt"
#define MD_LAST_GOOD_SUFFIX ".last-good.xyz" /* in place of the extension */

/* Refuses a path that cannot be written. Changes nothing. */
md_status md_output_check(const char *path, md_error *error);

/* Refuses a path that another run has locked. */
md_status md_output_check_idle(const char *path, md_error *error);

/* One run's claim to a path. Its shared lock lets readers in and keeps other runs out. */
typedef struct {
    char *path;
    char *temporary; /* an empty file at first; NULL once it is published or dropped */
    int lock;
} md_output;

/* Release it after a failure too. */
md_status md_output_claim(md_output *output, const char *path, md_error *error);

/* Moves any file at the path, with its checkpoint, to <stem>.backup-<n><extension>, which *backup
 * then names and the caller frees. With `overwrite`, only removes the checkpoint. */
md_status md_output_make_way(const md_output *output, bool overwrite, char **backup,
                             md_error *error);

/* Claims a path for a moment, and leaves neither a file nor a checkpoint there. They are backed up
 * as md_output_make_way does, unless `overwrite` removes them. */
md_status md_output_clear(const char *path, bool overwrite, md_error *error);

/* Renames the temporary file to the path. */
md_status md_output_publish(md_output *output, md_error *error);

/* Drops the temporary file, and locks the file that is already at the path. */
void md_output_keep(md_output *output);

/* Releases the lock, and removes a temporary file that was not published. */
void md_output_release(md_output *output);

/* Syncs a file to the disk, renames it, and syncs the new name. */
md_status md_file_commit(const char *temporary, const char *path, md_error *error);

/* The length of a path without the extension of its last part. */
int md_path_stem_length(const char *path);

bool md_path_has_extension(const char *path, const char *extension); /* in any case */

#endif
