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

static const label FIRST = {"md-run checkpoint", MD_CHECKPOINT_FILE_VERSION};

static void refuse(md_checkpoint_file *self, const char *why, const char *what) {
    if (self->status == MD_OK)
        self->status = MD_REFUSE(&self->error,
                                 "the checkpoint %s is damaged: %s%s. Restore it, or remove it to "
                                 "start again",
                                 self->path, why, what);
}

static void check_call(md_checkpoint_file *self, bool done) {
    if (done || self->status != MD_OK)
        return;
    self->status = self->temporary
                       ? MD_FAIL(&self->error, "cannot write %s: %s", self->path, strerror(errno))
                       : MD_REFUSE(&self->error, "cannot read %s: %s", self->path, strerror(errno));
}

static void transfer(md_checkpoint_file *self, void *data, size_t bytes) {
    if (!self->temporary && bytes > self->left)
        refuse(self, "it ends too soon", "");
    if (self->status != MD_OK || bytes == 0)
        return;
    check_call(self, (self->temporary ? fwrite(data, bytes, 1, self->file)
                                      : fread(data, bytes, 1, self->file)) == 1);
    self->sum = self->temporary ? md_checksum(self->sum, data, bytes) : 0;
    self->left -= bytes;
}

void md_checkpoint_file_create(md_checkpoint_file *file, const char *path) {
    *file = (md_checkpoint_file){0};
    file->status = md_string_set(&file->path, &file->error, "%s", path);
    if (file->status == MD_OK)
        file->status =
            md_string_set(&file->temporary, &file->error, "%s" MD_TEMPORARY_SUFFIX, path);
    if (file->status == MD_OK)
        check_call(file, (file->file = fopen(file->temporary, "we")) != NULL);
    label first = FIRST;
    transfer(file, &first, sizeof first);
}

static void verify(md_checkpoint_file *self, uint64_t size) {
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

void md_checkpoint_file_open(md_checkpoint_file *file, const char *path) {
    *file = (md_checkpoint_file){0};
    struct stat found = {0};
    file->status = md_string_set(&file->path, &file->error, "%s", path);
    check_call(file, stat(path, &found) == 0 && (file->file = fopen(path, "re")) != NULL);
    if (!file->file)
        return;
    label first = FIRST;
    verify(file, (uint64_t)found.st_size);
    transfer(file, &first, sizeof first);
    if (memcmp(first.name, FIRST.name, sizeof first.name) != 0)
        refuse(file, "it does not begin as one", "");
    if (file->status == MD_OK && first.size != MD_CHECKPOINT_FILE_VERSION)
        file->status = MD_REFUSE(&file->error,
                                 "the checkpoint %s has format %zu, and this md-run reads format "
                                 "%d. Use a newer one",
                                 path, (size_t)first.size, MD_CHECKPOINT_FILE_VERSION);
}

md_status md_checkpoint_file_status(const md_checkpoint_file *file, md_error *error) {
    if (file->status != MD_OK)
        *error = file->error;
    return file->status;
}

md_status md_checkpoint_file_close(md_checkpoint_file *file, md_error *error) {
    if (file->temporary)
        transfer(file, &(uint32_t){file->sum}, sizeof(uint32_t));
    if (file->file)
        check_call(file, fclose(file->file) == 0);
    if (file->temporary && file->status == MD_OK)
        file->status = md_file_commit(file->temporary, file->path, &file->error);
    if (file->temporary && file->status != MD_OK)
        unlink(file->temporary);
    md_status status = md_checkpoint_file_status(file, error);
    free(file->path);
    free(file->temporary);
    *file = (md_checkpoint_file){0};
    return status;
}

void md_checkpoint_file_require(md_checkpoint_file *file, bool valid, const char *name) {
    if (!valid)
        refuse(file, "it has no sound record of ", name);
}

/* Returns the size of the record, which the rest of the file can hold. */
static size_t transfer_label(md_checkpoint_file *self, const char *name, size_t bytes) {
    label wanted = {.size = bytes};
    snprintf(wanted.name, sizeof wanted.name, "%s", name);
    label found = wanted;
    transfer(self, &found, sizeof found);
    md_checkpoint_file_require(self,
                               memcmp(found.name, wanted.name, sizeof found.name) == 0 &&
                                   (self->temporary || found.size <= self->left),
                               name);
    return self->status == MD_OK ? found.size : 0;
}

void md_checkpoint_file_bytes(md_checkpoint_file *file, const char *name, void *data,
                              size_t bytes) {
    md_checkpoint_file_require(file, transfer_label(file, name, bytes) == bytes, name);
    transfer(file, data, bytes);
}

void *md_checkpoint_file_block(md_checkpoint_file *file, const char *name, void *block,
                               size_t *bytes) {
    size_t size = transfer_label(file, name, block ? *bytes : 0);
    if (md_checkpoint_file_reads(file)) {
        char *fresh = NULL;
        if (size > 0)
            file->status = MD_ALLOCATE(fresh, size, &file->error);
        block = fresh;
        *bytes = fresh ? size : 0;
    }
    transfer(file, block, size);
    return block;
}

void *md_checkpoint_file_array(md_checkpoint_file *file, const char *name, void *array,
                               size_t bytes) {
    size_t found = bytes;
    array = md_checkpoint_file_block(file, name, array, &found);
    md_checkpoint_file_require(file, !array || found == bytes, name);
    return array;
}

char *md_checkpoint_file_text(md_checkpoint_file *file, const char *name, const char *text) {
    return md_checkpoint_file_block(file, name, (char *)text,
                                    &(size_t){text ? strlen(text) + 1 : 0});
}

void md_checkpoint_file_table(md_checkpoint_file *file, md_table *table) {
    size_t bytes = table->rows * table->width * sizeof(double);
    MD_CHECKPOINT_FILE(file, "table.width", table->width);
    table->value = md_checkpoint_file_block(file, "table", table->value, &bytes);
    if (md_checkpoint_file_reads(file) && table->width > 0) {
        table->capacity = bytes / sizeof(double);
        table->rows = table->capacity / table->width;
    }
}

static void transfer_result(md_checkpoint_file *self, md_result *result) {
    uint64_t form[] = {(uint64_t)result->rank, result->shape[0], result->shape[1],
                       result->headline};
    MD_CHECKPOINT_FILE(self, "result.form", form);
    md_checkpoint_file_require(self, form[0] <= 2 && form[1] <= INT32_MAX && form[2] <= 1 << 28,
                               "a result");
    if (self->status != MD_OK)
        return;
    result->rank = (int)form[0];
    result->shape[0] = form[1];
    result->shape[1] = form[2];
    result->headline = form[3];
    result->stage = md_checkpoint_file_text(self, "result.stage", result->stage);
    result->name = md_checkpoint_file_text(self, "result.name", result->name);
    result->unit = md_checkpoint_file_text(self, "result.unit", result->unit);
    result->text = md_checkpoint_file_text(self, "result.text", result->text);
    size_t length = md_result_length(result);
    result->values = md_checkpoint_file_array(self, "result.values", (void *)result->values,
                                              length * sizeof(double));
    md_checkpoint_file_require(self,
                               result->stage && result->name && (result->text || result->unit) &&
                                   (result->values || length == 0),
                               "a result");
}

static void read_result(md_checkpoint_file *self, md_results *results) {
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

void md_checkpoint_file_results(md_checkpoint_file *file, md_results *results) {
    size_t count = results->count;
    MD_CHECKPOINT_FILE(file, "results", count);
    for (size_t k = 0; k < count && file->status == MD_OK; k++)
        if (file->temporary)
            transfer_result(file, &results->item[k]);
        else
            read_result(file, results);
}
