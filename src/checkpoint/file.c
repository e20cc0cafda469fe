#include "checkpoint/file.h"

#include "base/checksum.h"
#include "base/memory.h"
#include "formats/output_path.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "records are stored as they lie in memory");

typedef struct {
    char name[24];
    uint64_t size; /* of the record that follows, or for the first label the format's version */
} label;

static const label FIRST = {"md-run checkpoint", MD_ARCHIVE_VERSION};

static void refuse(md_archive *self, const char *why, const char *what) {
    if (self->status == MD_OK)
        self->status = MD_REFUSE(&self->error,
                                 "the checkpoint %s is damaged: %s%s. Restore it, or remove it to "
                                 "start again",
                                 self->path, why, what);
}

static void check_call(md_archive *self, bool done) {
    if (done || self->status != MD_OK)
        return;
    self->status = self->draft
                       ? MD_FAIL(&self->error, "cannot write %s: %s", self->path, strerror(errno))
                       : MD_REFUSE(&self->error, "cannot read %s: %s", self->path, strerror(errno));
}

static void transfer(md_archive *self, void *data, size_t bytes) {
    if (!self->draft && bytes > self->left)
        refuse(self, "it ends too soon", "");
    if (self->status != MD_OK || bytes == 0)
        return;
    check_call(self, (self->draft ? fwrite(data, bytes, 1, self->file)
                                  : fread(data, bytes, 1, self->file)) == 1);
    self->sum = self->draft ? md_checksum(self->sum, data, bytes) : 0;
    self->left -= bytes;
}

void md_archive_create(md_archive *archive, const char *path) {
    *archive = (md_archive){0};
    archive->status = md_string_set(&archive->path, &archive->error, "%s", path);
    if (archive->status == MD_OK)
        archive->status =
            md_string_set(&archive->draft, &archive->error, "%s" MD_DRAFT_SUFFIX, path);
    if (archive->status == MD_OK)
        check_call(archive, (archive->file = fopen(archive->draft, "we")) != NULL);
    label first = FIRST;
    transfer(archive, &first, sizeof first);
}

static void verify(md_archive *self, uint64_t size) {
    uint32_t sum = 0, stored = 0;
    char buffer[1 << 16];
    self->left = size;
    while (self->left > sizeof stored && self->status == MD_OK) {
        size_t bytes = self->left - sizeof stored;
        bytes = bytes < sizeof buffer ? bytes : sizeof buffer;
        transfer(self, buffer, bytes);
        sum = md_checksum(sum, buffer, bytes);
    }
    transfer(self, &stored, sizeof stored);
    if (sum != stored)
        refuse(self, "its checksum is wrong", "");
    rewind(self->file);
    self->left = size - sizeof stored;
}

void md_archive_open(md_archive *archive, const char *path) {
    *archive = (md_archive){0};
    struct stat found = {0};
    archive->status = md_string_set(&archive->path, &archive->error, "%s", path);
    check_call(archive, stat(path, &found) == 0 && (archive->file = fopen(path, "re")) != NULL);
    if (!archive->file)
        return;
    label first = FIRST;
    verify(archive, (uint64_t)found.st_size);
    transfer(archive, &first, sizeof first);
    if (memcmp(first.name, FIRST.name, sizeof first.name) != 0)
        refuse(archive, "it does not begin as one", "");
    if (archive->status == MD_OK && first.size != MD_ARCHIVE_VERSION)
        archive->status =
            MD_REFUSE(&archive->error,
                      "the checkpoint %s has format %zu, and this md-run reads format "
                      "%d. Use a newer one",
                      path, (size_t)first.size, MD_ARCHIVE_VERSION);
}

md_status md_archive_status(const md_archive *archive, md_error *error) {
    if (archive->status != MD_OK)
        *error = archive->error;
    return archive->status;
}

md_status md_archive_close(md_archive *archive, md_error *error) {
    if (archive->draft)
        transfer(archive, &(uint32_t){archive->sum}, sizeof(uint32_t));
    if (archive->file)
        check_call(archive, fclose(archive->file) == 0);
    if (archive->draft && archive->status == MD_OK)
        archive->status = md_file_commit(archive->draft, archive->path, &archive->error);
    if (archive->draft && archive->status != MD_OK)
        unlink(archive->draft);
    md_status status = md_archive_status(archive, error);
    free(archive->path);
    free(archive->draft);
    *archive = (md_archive){0};
    return status;
}

void md_archive_require(md_archive *archive, bool sound, const char *name) {
    if (!sound)
        refuse(archive, "it has no sound record of ", name);
}

/* Returns the size of the record, which the rest of the file can hold. */
static size_t transfer_label(md_archive *self, const char *name, size_t bytes) {
    label wanted = {.size = bytes};
    snprintf(wanted.name, sizeof wanted.name, "%s", name);
    label found = wanted;
    transfer(self, &found, sizeof found);
    md_archive_require(self,
                       memcmp(found.name, wanted.name, sizeof found.name) == 0 &&
                           (self->draft || found.size <= self->left),
                       name);
    return self->status == MD_OK ? found.size : 0;
}

void md_archive_bytes(md_archive *archive, const char *name, void *data, size_t bytes) {
    md_archive_require(archive, transfer_label(archive, name, bytes) == bytes, name);
    transfer(archive, data, bytes);
}

void *md_archive_block(md_archive *archive, const char *name, void *block, size_t *bytes) {
    size_t size = transfer_label(archive, name, block ? *bytes : 0);
    if (md_archive_reads(archive)) {
        char *fresh = NULL;
        if (size > 0)
            archive->status = MD_ALLOCATE(fresh, size, &archive->error);
        block = fresh;
        *bytes = fresh ? size : 0;
    }
    transfer(archive, block, size);
    return block;
}

void *md_archive_array(md_archive *archive, const char *name, void *array, size_t bytes) {
    size_t found = bytes;
    array = md_archive_block(archive, name, array, &found);
    md_archive_require(archive, !array || found == bytes, name);
    return array;
}

char *md_archive_text(md_archive *archive, const char *name, const char *text) {
    return md_archive_block(archive, name, (char *)text, &(size_t){text ? strlen(text) + 1 : 0});
}

void md_archive_table(md_archive *archive, md_table *table) {
    size_t bytes = table->rows * table->width * sizeof(double);
    MD_ARCHIVE(archive, "table.width", table->width);
    table->value = md_archive_block(archive, "table", table->value, &bytes);
    if (md_archive_reads(archive) && table->width > 0) {
        table->capacity = bytes / sizeof(double);
        table->rows = table->capacity / table->width;
    }
}

static void transfer_result(md_archive *self, md_result *result) {
    uint64_t form[] = {(uint64_t)result->rank, result->shape[0], result->shape[1],
                       result->headline};
    MD_ARCHIVE(self, "result.form", form);
    md_archive_require(self, form[0] <= 2 && form[1] <= INT32_MAX && form[2] <= 1 << 28,
                       "a result");
    if (self->status != MD_OK)
        return;
    result->rank = (int)form[0];
    result->shape[0] = form[1];
    result->shape[1] = form[2];
    result->headline = form[3];
    result->stage = md_archive_text(self, "result.stage", result->stage);
    result->name = md_archive_text(self, "result.name", result->name);
    result->unit = md_archive_text(self, "result.unit", result->unit);
    result->text = md_archive_text(self, "result.text", result->text);
    size_t length = md_result_length(result);
    result->values =
        md_archive_array(self, "result.values", (void *)result->values, length * sizeof(double));
    md_archive_require(self,
                       result->stage && result->name && (result->text || result->unit) &&
                           (result->values || length == 0),
                       "a result");
}

static void read_result(md_archive *self, md_results *results) {
    md_result result = {0};
    transfer_result(self, &result);
    if (self->status == MD_OK) {
        md_results_add(results, result);
        self->status = md_results_status(results, &self->error);
    }
    const void *blocks[] = {result.stage, result.name, result.unit, result.text, result.values};
    for (int k = 0; k < MD_COUNT_OF(blocks); k++)
        free((void *)blocks[k]);
}

void md_archive_results(md_archive *archive, md_results *results) {
    size_t count = results->count;
    MD_ARCHIVE(archive, "results", count);
    for (size_t k = 0; k < count && archive->status == MD_OK; k++)
        if (archive->draft)
            transfer_result(archive, &results->item[k]);
        else
            read_result(archive, results);
}
