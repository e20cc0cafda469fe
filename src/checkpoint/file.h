/* What all formats of a checkpoint file share: a label with the format's number at the start, and
 * the CRC-32 of everything else at the end. */
#ifndef MD_CHECKPOINT_FILE_H
#define MD_CHECKPOINT_FILE_H

#include "base/error.h"

enum { MD_CHECKPOINT_FORMAT = 2 };

/* The file's label has the format's number in place of a size. */
typedef struct {
    char name[24];
    uint64_t size;
} md_checkpoint_label;

/* Writes the label over the start of a finished file, and appends the checksum. Returns 0, or the
 * number of the system's error. */
int md_checkpoint_file_seal(const char *path);

/* Checks the checksum and the label, and returns the file's format and its size in bytes. */
md_status md_checkpoint_file_verify(const char *path, int *format, uint64_t *bytes,
                                    md_error *error);

/* Returns MD_BAD_INPUT, with a message that says why the file counts as damaged. */
md_status md_checkpoint_refuse(const char *path, md_error *error, const char *format, ...)
    MD_PRINTF(3);

#endif
