/* The files that an earlier run left under the names of a run that starts afresh. Each is moved to
 * a numbered backup, or with `overwrite` removed. An input of the new run stays where it is. */
#ifndef MD_SIM_OLD_FILES_H
#define MD_SIM_OLD_FILES_H

#include "base/error.h"
#include "model/settings.h"

#include <sys/types.h>

typedef struct {
    dev_t device;
    ino_t inode;
} md_file_id;

/* It starts as zeros. The caller frees `inputs`. */
typedef struct {
    bool overwrite;
    md_file_id *inputs;
    size_t input_count, capacity;
} md_old_files;

/* Notes the inputs of a job, and the options' `overwrite`. */
md_status md_old_files_note_job(md_old_files *old, const md_settings *settings,
                                const md_options *options, md_error *error);

/* Clears what a run with this output writes besides: its final structure, which may be NULL, and
 * the last good step of a blow-up. */
md_status md_old_files_clear_structures(const md_old_files *old, const char *output,
                                        const char *structure, md_error *error);

/* Clears those, the output and its checkpoint, for one job. The paths are not yet numbered. */
md_status md_old_files_clear_job(const md_old_files *old, const char *output, const char *structure,
                                 int job, md_error *error);

/* Does that for every job of the earlier run whose number is `jobs` or more. Call it while the
 * first job's old output is still there. */
md_status md_old_files_clear_surplus(const md_old_files *old, const char *output,
                                     const char *structure, int jobs, md_error *error);

#endif
