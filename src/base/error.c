#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void md_error_set(md_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void md_warn(const md_options *options, const char *format, ...) {
    md_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    if (options->warn)
        options->warn(warning.message, options->context);
}

void md_error_prefix(md_error *error, const char *format, ...) {
    md_error cause = *error;
    md_error context;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.message, sizeof context.message, format, arguments);
    va_end(arguments);
    md_error_set(error, "%s: %s", context.message, cause.message);
}
