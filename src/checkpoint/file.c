#include "checkpoint/file.h"

#include "base/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

static const md_checkpoint_label LABEL = {"md-run checkpoint", MD_CHECKPOINT_FORMAT};

md_status md_checkpoint_refuse(const char *path, md_error *error, const char *format, ...) {
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    return MD_REFUSE(error,
                     "the checkpoint %s is damaged: %s. Restore it, or remove it to start again",
                     path, why);
}

/* A short read or write sets no errno, so these two set it first. */
static bool read_at(int descriptor, void *data, size_t bytes, off_t at) {
    errno = EIO;
    return TEMP_FAILURE_RETRY(pread(descriptor, data, bytes, at)) == (ssize_t)bytes;
}

static bool write_at(int descriptor, const void *data, size_t bytes, off_t at) {
    errno = ENOSPC;
    return TEMP_FAILURE_RETRY(pwrite(descriptor, data, bytes, at)) == (ssize_t)bytes;
}

static bool checksum_up_to(int descriptor, off_t end, uint32_t *sum) {
    char buffer[1 << 16];
    for (off_t at = 0; at < end; at += (off_t)sizeof buffer) {
        size_t bytes = (size_t)(end - at) < sizeof buffer ? (size_t)(end - at) : sizeof buffer;
        if (!read_at(descriptor, buffer, bytes, at))
            return false;
        *sum = md_checksum(*sum, buffer, bytes);
    }
    return true;
}

int md_checkpoint_file_seal(const char *path) {
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    struct stat found;
    uint32_t sum = 0;
    bool done = fstat(descriptor, &found) == 0 && write_at(descriptor, &LABEL, sizeof LABEL, 0) &&
                checksum_up_to(descriptor, found.st_size, &sum) &&
                write_at(descriptor, &sum, sizeof sum, found.st_size);
    int failure = done ? 0 : errno;
    return close(descriptor) == 0 || failure ? failure : errno;
}

static md_status refuse_unreadable(const char *path, md_error *error) {
    return MD_REFUSE(error, "cannot read %s: %s", path, strerror(errno));
}

static md_status verify(int descriptor, const char *path, int *format, uint64_t *bytes,
                        md_error *error) {
    struct stat found;
    md_checkpoint_label label;
    uint32_t sum = 0, stored = 0;
    if (fstat(descriptor, &found) != 0)
        return refuse_unreadable(path, error);
    off_t end = found.st_size - (off_t)sizeof stored;
    if (end < (off_t)sizeof label)
        return md_checkpoint_refuse(path, error, "it ends too soon");
    if (!read_at(descriptor, &label, sizeof label, 0) || !checksum_up_to(descriptor, end, &sum) ||
        !read_at(descriptor, &stored, sizeof stored, end))
        return refuse_unreadable(path, error);
    if (sum != stored)
        return md_checkpoint_refuse(path, error, "its checksum is wrong");
    if (memcmp(label.name, LABEL.name, sizeof label.name) != 0 || label.size == 0)
        return md_checkpoint_refuse(path, error, "it does not begin with a checkpoint's label");
    if (label.size > MD_CHECKPOINT_FORMAT)
        return MD_REFUSE(error,
                         "the checkpoint %s has format %" PRIu64
                         ", and this md-run reads formats up to %d. Use a newer one",
                         path, label.size, MD_CHECKPOINT_FORMAT);
    *format = (int)label.size;
    *bytes = (uint64_t)found.st_size;
    return MD_OK;
}

md_status md_checkpoint_file_verify(const char *path, int *format, uint64_t *bytes,
                                    md_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return refuse_unreadable(path, error);
    md_status status = verify(descriptor, path, format, bytes, error);
    close(descriptor);
    return status;
}
