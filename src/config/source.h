/* A config's text with its includes filled in, and where each line came from. If libconfig read an
 * included file by itself, it would fail on what lines.h accepts, such as a byte order mark. */
#ifndef MD_CONFIG_SOURCE_H
#define MD_CONFIG_SOURCE_H

#include "base/error.h"
#include "base/limits.h"

/* Starts as zeros. */
typedef struct {
    char *text;
    size_t length, capacity;
    int lines, includes;
    int piece_count;
    struct {
        char *file;
        int line, first; /* that line of the file is line `first` of the text */
    } piece[2 * MD_MAX_INCLUDES + 1];
} md_config_source;

/* Adds text that starts on this line of a file. */
md_status md_config_source_add(md_config_source *source, const char *file, int line,
                               const char *text, size_t length, md_error *error);

/* Puts "file:line: " before the message, for a line of the whole text. */
void md_config_source_locate_error(const md_config_source *source, int line, md_error *error);

void md_config_source_destroy(md_config_source *source);

/* scan.c: adds a file's text, and follows @include from `folder`. Refuses what libconfig would
 * misread, or reject without saying why. `file` is NULL for text from no file. */
md_status md_config_scan(md_config_source *source, const char *text, const char *file,
                         const char *folder, md_error *error);

#endif
