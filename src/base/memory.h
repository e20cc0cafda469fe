/* Host allocation that fails with a message. Release with free(). */
#ifndef MD_BASE_MEMORY_H
#define MD_BASE_MEMORY_H

#include "base/error.h"

#include <stdlib.h>

/* An empty array gets one element, since calloc may answer a request for none with NULL. */
static inline size_t md_memory_at_least_one(size_t count) {
    return count > 0 ? count : 1;
}

/* Points `pointer` at `count` zeroed elements. It adds no spare one, so ASan sees any overrun. */
#define MD_ALLOCATE(pointer, count, error)                                                         \
    (((pointer) = calloc(md_memory_at_least_one((size_t)(count)), sizeof *(pointer))) != NULL      \
         ? MD_OK                                                                                   \
         : MD_OUT_OF_MEMORY(error, (size_t)(count) * sizeof *(pointer)))

/* Makes room for `count` elements and keeps the old ones. `capacity` is a size_t that holds the
 * largest count so far, and only that many elements may be used. */
#define MD_RESERVE(pointer, capacity, count, error)                                                \
    ((pointer) = md_memory_grow((pointer), &(capacity), (count), sizeof *(pointer)),               \
     (pointer) != NULL && (capacity) >= (size_t)(count)                                            \
         ? MD_OK                                                                                   \
         : MD_OUT_OF_MEMORY(error, (size_t)(count) * sizeof *(pointer)))

#define MD_OUT_OF_MEMORY(error, bytes)                                                             \
    MD_FAIL(error, "out of host memory: could not allocate %zu bytes", bytes)

#define MD_COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Returns the grown block, or the old one with `capacity` unchanged. */
void *md_memory_grow(void *block, size_t *capacity, size_t count, size_t size);

/* Replaces *text, which is NULL or allocated, with a newly allocated formatted string. */
md_status md_string_set(char **text, md_error *error, const char *format, ...) MD_PRINTF(3);

#endif
