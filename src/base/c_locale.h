/* strtod, printf and ctype follow the locale, which a host program may have set to one with a
 * decimal comma. Files and messages must not, so the library works in the C locale. */
#ifndef MD_BASE_C_LOCALE_H
#define MD_BASE_C_LOCALE_H

#include <locale.h>

/* Puts this thread in the C locale, and returns the locale to restore. */
static inline locale_t md_c_locale_enter(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void md_c_locale_leave(const locale_t *before) {
    freelocale(uselocale(*before));
}

/* Keeps this thread in the C locale until the enclosing block ends, by whichever return. */
#define MD_USE_C_LOCALE                                                                            \
    __attribute__((cleanup(md_c_locale_leave), unused)) const locale_t callers_locale =            \
        md_c_locale_enter()

#endif
