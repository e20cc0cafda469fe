#include "config/source.h"

#include "base/memory.h"

#include <string.h>

md_status md_config_source_add(md_config_source *source, const char *file, int line,
                               const char *text, size_t length, md_error *error) {
    if (source->length + length > MD_MAX_TEXT)
        return MD_REFUSE(error, "the config is over the limit of %d bytes", MD_MAX_TEXT);
    MD_TRY(MD_RESERVE(source->text, source->capacity, source->length + length + 2, error));
    int p = source->piece_count;
    MD_TRY(md_string_set(&source->piece[p].file, error, "%s", file ? file : ""));
    source->piece[p].line = line;
    source->piece[p].first = source->lines + 1;
    source->piece_count++;

    char *end = mempcpy(source->text + source->length, text, length);
    if (length == 0 || end[-1] != '\n')
        *end++ = '\n';
    *end = '\0';
    for (; source->text[source->length]; source->length++)
        source->lines += source->text[source->length] == '\n';
    return MD_OK;
}

void md_config_source_locate_error(const md_config_source *source, int line, md_error *error) {
    int p = source->piece_count - 1;
    while (p > 0 && source->piece[p].first > line)
        p--;
    md_error_prefix(error, "%s:%d", source->piece[p].file,
                    source->piece[p].line + line - source->piece[p].first);
}

void md_config_source_destroy(md_config_source *source) {
    for (int p = 0; p < source->piece_count; p++)
        free(source->piece[p].file);
    free(source->text);
}
