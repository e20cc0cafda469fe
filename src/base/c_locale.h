/* strtod, printf and ctype follow the locale, which a host program may have set to one with a
 * decimal comma. Files and messages must not. So each function of mdrun.h that reads or writes text
 * begins with MD_USE_C_LOCALE, and so does the output thread. */
#ifndef MD_BASE_C_LOCALE_H
#define MD_BASE_C_LOCALE_H

#include <locale.h>

typedef struct {
    locale_t before, during;
} md_locale_change;

static inline md_locale_change md_locale_enter(locale_t locale) {
    return (md_locale_change){uselocale(locale), locale};
}

static inline void md_locale_leave(const md_locale_change *change) {
    uselocale(change->before);
    if (change->during && change->during != LC_GLOBAL_LOCALE)
        freelocale(change->during);
}

/* Gives this thread the locale until the enclosing block ends, by whichever return. */
#define MD_USE_LOCALE(locale)                                                                      \
    __attribute__((cleanup(md_locale_leave), unused)) const md_locale_change locale_change =       \
        md_locale_enter(locale)

#define MD_USE_C_LOCALE MD_USE_LOCALE(newlocale(LC_ALL_MASK, "C", (locale_t)0))

/* For calling back into the host program: the locale that it gave to setlocale. */
#define MD_USE_HOST_LOCALE MD_USE_LOCALE(LC_GLOBAL_LOCALE)

#endif
