/* cmocka, and the comparisons that the tests use. Each of them fails on NaN. */
#ifndef MD_TESTS_CHECK_H
#define MD_TESTS_CHECK_H

#include "mdrun.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* cmocka leaves a failed test by longjmp. The abort only tells static analysis so. */
#define FAIL(...)                                                                                  \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        __builtin_abort();                                                                         \
    } while (0)

/* For a call that takes `&error`, which this declares. */
#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        md_error error = {""};                                                                     \
        if ((call) != MD_OK)                                                                       \
            FAIL("%s: %s", #call, error.message);                                                  \
    } while (0)

#define ASSERT_NEAR(actual, expected, tolerance)                                                   \
    ASSERT_ALL_NEAR(#actual, &(double){actual}, &(double){expected}, 1, tolerance)

#define ASSERT_ALL_NEAR(what, actual, expected, count, tolerance)                                  \
    do {                                                                                           \
        double off_by = largest_difference(actual, expected, count);                               \
        if (!(off_by <= (tolerance)))                                                              \
            FAIL("%s: off by %.3g, with a tolerance of %.3g", what, off_by, (double)(tolerance));  \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            FAIL("\"%s\" lacks \"%s\"", text, part);                                               \
    } while (0)

/* NaN if any difference is. */
double largest_difference(const double *a, const double *b, size_t count);

double largest_magnitude(const double *values, size_t count);

#endif
