/* The container of a checkpoint: a version, named records in order, and a checksum.
 *
 * The same calls write an archive or read it, so one function describes both. A call never fails at
 * once: the first failure is kept for one check, and later calls do nothing. */
#ifndef MD_CHECKPOINT_FILE_H
#define MD_CHECKPOINT_FILE_H

#include "model/results.h"

#include <stdio.h>

enum { MD_ARCHIVE_VERSION = 1 };

typedef struct {
    FILE *file;
    char *path;
    char *draft;   /* only while writing */
    uint32_t sum;  /* of what has been written */
    uint64_t left; /* bytes of records that are still to be read */
    md_status status;
    md_error error;
} md_archive;

void md_archive_create(md_archive *archive, const char *path);

/* Checks all of the file before any record is read. */
void md_archive_open(md_archive *archive, const char *path);

/* Puts a written archive in place, unless it has failed. An archive of zeros is closed already. */
md_status md_archive_close(md_archive *archive, md_error *error);

md_status md_archive_status(const md_archive *archive, md_error *error);

static inline bool md_archive_reads(const md_archive *archive) {
    return archive->status == MD_OK && !archive->draft;
}

/* Fails, as a damaged file, unless what was read is `sound`. */
void md_archive_require(md_archive *archive, bool sound, const char *name);

/* A record of a known size. Its name has under 24 bytes. */
void md_archive_bytes(md_archive *archive, const char *name, void *data, size_t bytes);

#define MD_ARCHIVE(archive, name, object) md_archive_bytes(archive, name, &(object), sizeof(object))

/* A record of any size, or a NULL block. Reading returns a new block, with a zero byte after its
 * end, and sets *bytes. Writing returns `block`. */
void *md_archive_block(md_archive *archive, const char *name, void *block, size_t *bytes);

/* Likewise, for an array of this size or NULL, and for a string or NULL. */
void *md_archive_array(md_archive *archive, const char *name, void *array, size_t bytes);
char *md_archive_text(md_archive *archive, const char *name, const char *text);

/* Reading needs them empty. */
void md_archive_table(md_archive *archive, md_table *table);
void md_archive_results(md_archive *archive, md_results *results);

#endif
