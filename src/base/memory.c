#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h> /* its macros do nothing in a build without ASan */
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) (void)0
#endif

/* The block grows by half again, so that appending takes linear time. Under ASan the part beyond
 * `capacity` is poisoned, so that it hides no overrun. */
void *md_memory_grow(void *block, size_t *capacity, size_t count, size_t size) {
    if (block && count <= *capacity)
        return block;
    count = md_memory_at_least_one(count);
    if (count > malloc_usable_size(block) / size) {
        size_t allocated = count + count / 2;
        void *grown = reallocarray(block, allocated, size);
        if (!grown)
            return block;
        block = grown;
        ASAN_POISON_MEMORY_REGION((char *)block + count * size, (allocated - count) * size);
    } else {
        ASAN_UNPOISON_MEMORY_REGION((char *)block + *capacity * size, (count - *capacity) * size);
    }
    *capacity = count;
    return block;
}

md_status md_string_set(char **text, md_error *error, const char *format, ...) {
    char *formatted = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0)
        return MD_FAIL(error, "out of host memory");
    free(*text);
    *text = formatted;
    return MD_OK;
}
