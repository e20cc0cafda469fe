#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void *md_memory_grow(void *block, size_t *capacity, size_t count, size_t size) {
    if (block && count <= *capacity)
        return block;
    size_t wanted = count + count / 2 + 16;
    void *grown = reallocarray(block, wanted, size);
    if (!grown)
        return block;
    *capacity = wanted;
    return grown;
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
