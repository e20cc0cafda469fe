/* What the libFuzzer targets share. A reader may refuse any input, but must not crash or leak. */
#ifndef MD_TESTS_FUZZ_H
#define MD_TESTS_FUZZ_H

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition) {
    if (!condition)
        abort();
}

/* The path of a file in memory that holds the data, until the next call. */
static inline const char *file_of(const uint8_t *data, size_t size) {
    static int descriptor;
    static char path[32];
    if (descriptor == 0) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    require(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, data, size, 0) == (ssize_t)size);
    return path;
}

#endif
