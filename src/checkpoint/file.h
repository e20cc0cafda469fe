/* The container of a checkpoint: a version, named records in order, and a checksum.
 *
 * The same calls write an archive or read it, so one function describes both. A call never fails at
 * once: the first failure is kept for one check, and later calls do nothing. */
#ifndef MD_CHECKPOINT_FILE_H
#define MD_CHECKPOINT_FILE_H

#include "model/results.h"

#include <stdio.h>

enum { MD_CHECKPOINT_FILE_VERSION = 1 };

typedef struct {
    FILE *file;
    char *path;
    char *temporary; /* only while writing */
    uint32_t sum;    /* of what has been written */
    uint64_t left;   /* bytes of records that are still to be read */
    md_status status;
    md_error error;
} md_checkpoint_file;

void md_checkpoint_file_create(md_checkpoint_file *file, const char *path);

/* Checks all of the file before any record is read. */
void md_checkpoint_file_open(md_checkpoint_file *file, const char *path);

/* Puts a written archive in place, unless it has failed. An archive of zeros is closed already. */
md_status md_checkpoint_file_close(md_checkpoint_file *file, md_error *error);

md_status md_checkpoint_file_status(const md_checkpoint_file *file, md_error *error);

static inline bool md_checkpoint_file_reads(const md_checkpoint_file *file) {
    return file->status == MD_OK && !file->temporary;
}

/* Fails, as a damaged file, unless what was read is `valid`. */
void md_checkpoint_file_require(md_checkpoint_file *file, bool valid, const char *name);

/* A record of a known size. Its name has under 24 bytes. */
void md_checkpoint_file_bytes(md_checkpoint_file *file, const char *name, void *data, size_t bytes);

#define MD_CHECKPOINT_FILE(file, name, object)                                                     \
    md_checkpoint_file_bytes(file, name, &(object), sizeof(object))

/* A record of any size, or a NULL block. Reading returns a new block, with a zero byte after its
 * end, and sets *bytes. Writing returns `block`. */
void *md_checkpoint_file_block(md_checkpoint_file *file, const char *name, void *block,
                               size_t *bytes);

/* Likewise, for an array of this size or NULL, and for a string or NULL. */
void *md_checkpoint_file_array(md_checkpoint_file *file, const char *name, void *array,
                               size_t bytes);
char *md_checkpoint_file_text(md_checkpoint_file *file, const char *name, const char *text);

/* Reading needs them empty. */
void md_checkpoint_file_table(md_checkpoint_file *file, md_table *table);
void md_checkpoint_file_results(md_checkpoint_file *file, md_results *results);

#endif
