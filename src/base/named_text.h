/* Files that the build embeds: see cmake/Embed.cmake. */
#ifndef MD_BASE_NAMED_TEXT_H
#define MD_BASE_NAMED_TEXT_H

#include <stdio.h>
#include <string.h>

/* A NULL name ends a list of them. */
typedef struct {
    const char *name, *text;
} md_named_text;

/* NULL if there is none. */
static inline const char *md_named_text_find(const md_named_text *list, const char *name) {
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->text;
}

/* Each in quotes, after a space. */
static inline void md_named_text_names(const md_named_text *list, char *names, size_t size) {
    for (*names = '\0'; list->name; list++)
        snprintf(names + strlen(names), size - strlen(names), " \"%s\"", list->name);
}

#endif
