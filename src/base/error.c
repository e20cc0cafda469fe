#include "base/error.h"

#include "base/c_locale.h"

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
    MD_USE_HOST_LOCALE;
    if (options->warn)
        options->warn(warning.message, options->context);
}

md_status md_heed_stop(const md_options *options, md_error *error) {
    MD_USE_HOST_LOCALE;
    if (!options->should_stop || !options->should_stop(options->context))
        return MD_OK;
    md_error_set(error, "stopped on request");
    return MD_STOPPED;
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
