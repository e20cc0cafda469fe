#include "structure/setup.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

md_status md_setup_note(md_setup *setup, md_error *error, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return md_string_set(&setup->notes, error, "%s%s\n", setup->notes ? setup->notes : "", line);
}
