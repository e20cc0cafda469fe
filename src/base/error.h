/* Failing with a status and a message. */
#ifndef MD_BASE_ERROR_H
#define MD_BASE_ERROR_H

#include "mdrun.h"

#define MD_PRINTF(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

/* Returns from the calling function unless `call` succeeds. */
#define MD_TRY(call)                                                                               \
    do {                                                                                           \
        md_status tried = (call);                                                                  \
        if (tried != MD_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* Each sets the message and evaluates to its status: `return MD_REFUSE(error, "...")`. */
#define MD_FAIL(error, ...) (md_error_set((error), __VA_ARGS__), MD_FAILED)
#define MD_REFUSE(error, ...) (md_error_set((error), __VA_ARGS__), MD_BAD_INPUT)

void md_error_set(md_error *error, const char *format, ...) MD_PRINTF(2);

void md_warn(const md_options *options, const char *format, ...) MD_PRINTF(2);

/* Returns MD_STOPPED if the caller of the library wants that. */
md_status md_heed_stop(const md_options *options, md_error *error);

/* Puts "<context>: " before the message. */
void md_error_prefix(md_error *error, const char *format, ...) MD_PRINTF(2);

#endif
