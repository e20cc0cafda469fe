/* Reads a UTF-8 text file by lines. Every text format comes in through here. */
#ifndef MD_BASE_LINES_H
#define MD_BASE_LINES_H

#include "base/error.h"

#include <stdio.h>

typedef struct {
    FILE *file;
    const char *path; /* borrowed */
    int64_t number;   /* of the present line, from 1 */
    char *line;       /* without its line end or a byte order mark; NULL after the last */
    char *buffer;
    size_t capacity;
} md_lines;

/* Close it after a failure too. */
md_status md_lines_open(md_lines *lines, const char *path, md_error *error);
md_status md_lines_next(md_lines *lines, md_error *error);
void md_lines_close(md_lines *lines);

/* A whole file, with every line ending in '\n'. The caller frees *text, after a failure too. */
md_status md_lines_read_all(const char *path, char **text, md_error *error);

/* For text that goes into the output. A comment that is thrown away may hold any bytes. */
md_status md_check_utf8(const char *text, md_error *error);

/* Around writing with fprintf. Closing fails if any write did. */
md_status md_open_for_writing(const char *path, FILE **file, md_error *error);
md_status md_close_written(FILE *file, const char *path, md_error *error);

/* A blank is a space, a tab, or another of Unicode's spaces, such as the no-break space. These
 * count the bytes at the start of `text`: of one blank, of all blanks, and up to the first blank.
 */
size_t md_blank_length(const char *text);
size_t md_span_blanks(const char *text);
size_t md_span_word(const char *text);

/* Cuts the next blank-separated word off *cursor, in place. NULL if there is none. */
char *md_next_word(char **cursor);

/* A word that is one number and nothing else, in any locale. The exponent may be Fortran's, as in
 * 1.5d-7. NaN and infinity count as numbers. */
md_status md_parse_number(const char *word, double *number, md_error *error);

#endif
