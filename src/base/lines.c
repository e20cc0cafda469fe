#include "base/lines.h"

#include "base/c_locale.h"
#include "base/limits.h"
#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>

md_status md_lines_open(md_lines *lines, const char *path, md_error *error) {
    *lines = (md_lines){.file = fopen(path, "rb"), .path = path};
    if (!lines->file)
        return MD_REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    return MD_OK;
}

/* As getline does, but within the limit. */
static md_status read_line(md_lines *lines, size_t *length, md_error *error) {
    for (int byte = 0; byte != '\n' && (byte = getc_unlocked(lines->file)) != EOF;) {
        if (byte == '\0')
            return MD_REFUSE(error,
                             "%s:%" PRId64
                             ": this is not UTF-8 text: it holds a zero byte, as UTF-16 "
                             "and binary files do. Save it as UTF-8",
                             lines->path, lines->number + 1);
        if (*length == MD_MAX_LINE)
            return MD_REFUSE(error, "%s:%" PRId64 ": the line is over the limit of %d bytes",
                             lines->path, lines->number + 1, MD_MAX_LINE);
        if (*length + 2 > lines->capacity)
            MD_TRY(MD_RESERVE(lines->buffer, lines->capacity, *length + 2, error));
        lines->buffer[(*length)++] = (char)byte;
    }
    return ferror(lines->file)
               ? MD_REFUSE(error, "cannot read %s: %s", lines->path, strerror(errno))
               : MD_OK;
}

md_status md_lines_next(md_lines *lines, md_error *error) {
    size_t length = 0;
    lines->line = NULL;
    MD_TRY(read_line(lines, &length, error));
    if (length == 0)
        return MD_OK;
    char *line = lines->buffer;
    line[length] = '\0';
    lines->number++;
    while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        line[--length] = '\0';
    if (strchr(line, '\r'))
        return MD_REFUSE(error,
                         "%s:%" PRId64 ": lines end in a lone carriage return. Save the file with "
                         "LF or CRLF line ends",
                         lines->path, lines->number);
    bool marked = lines->number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0;
    lines->line = marked ? line + 3 : line;
    return MD_OK;
}

void md_lines_close(md_lines *lines) {
    if (lines->file)
        (void)fclose(lines->file);
    free(lines->buffer);
    *lines = (md_lines){0};
}

static md_status join_lines(md_lines *lines, char **text, md_error *error) {
    size_t length = 0, capacity = 0;
    MD_TRY(MD_RESERVE(*text, capacity, 1, error));
    for (;;) {
        (*text)[length] = '\0';
        MD_TRY(md_lines_next(lines, error));
        if (!lines->line)
            return MD_OK;
        size_t added = strlen(lines->line);
        if (length + added >= MD_MAX_TEXT)
            return MD_REFUSE(error, "%s is over the limit of %d bytes", lines->path, MD_MAX_TEXT);
        MD_TRY(MD_RESERVE(*text, capacity, length + added + 2, error));
        memcpy(*text + length, lines->line, added);
        length += added;
        (*text)[length++] = '\n';
    }
}

md_status md_lines_read_all(const char *path, char **text, md_error *error) {
    md_lines lines;
    *text = NULL;
    md_status status = md_lines_open(&lines, path, error);
    if (status == MD_OK)
        status = join_lines(&lines, text, error);
    md_lines_close(&lines);
    return status;
}

md_status md_check_utf8(const char *text, md_error *error) {
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    char *from = (char *)text, discarded[1024];
    size_t left = strlen(text), converted = 0;
    do
        converted = iconv(decoder, &from, &left, &(char *){discarded}, &(size_t){sizeof discarded});
    while (converted == (size_t)-1 && errno == E2BIG);
    iconv_close(decoder);
    return left == 0 ? MD_OK
                     : MD_REFUSE(error, "the byte 0x%02X is not UTF-8 text. Save the file as UTF-8",
                                 (unsigned char)*from);
}

md_status md_open_for_writing(const char *path, FILE **file, md_error *error) {
    *file = fopen(path, "w");
    return *file ? MD_OK : MD_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

md_status md_close_written(FILE *file, const char *path, md_error *error) {
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return MD_FAIL(error, "cannot write %s: %s", path, strerror(errno));
    return MD_OK;
}

size_t md_blank_length(const char *text) {
    static const char *const WIDE[] = {u8"\u00A0", u8"\u1680", u8"\u2000", u8"\u2001", u8"\u2002",
                                       u8"\u2003", u8"\u2004", u8"\u2005", u8"\u2006", u8"\u2007",
                                       u8"\u2008", u8"\u2009", u8"\u200A", u8"\u200B", u8"\u202F",
                                       u8"\u205F", u8"\u3000", u8"\uFEFF"};
    if ((unsigned char)*text < 0x80)
        return *text == ' ' || *text == '\t' || *text == '\v' || *text == '\f';
    for (int k = 0; k < MD_COUNT_OF(WIDE); k++)
        if (strncmp(text, WIDE[k], strlen(WIDE[k])) == 0)
            return strlen(WIDE[k]);
    return 0;
}

size_t md_span_blanks(const char *text) {
    size_t length = 0;
    for (size_t one = 0; (one = md_blank_length(text + length)) > 0;)
        length += one;
    return length;
}

size_t md_span_word(const char *text) {
    size_t length = 0;
    while (text[length] && md_blank_length(text + length) == 0)
        length++;
    return length;
}

char *md_next_word(char **cursor) {
    char *word = *cursor + md_span_blanks(*cursor), *end = word + md_span_word(word);
    *cursor = end + md_blank_length(end);
    *end = '\0';
    return *word ? word : NULL;
}

/* As strtod does, but Fortran's 1.5d-7 is a number too. */
static double read_number(const char *word, char **end) {
    MD_USE_C_LOCALE;
    double number = strtod(word, end);
    char copy[128], *copy_end = NULL;
    if (*end == word || (**end != 'd' && **end != 'D'))
        return number;
    snprintf(copy, sizeof copy, "%.*se%s", (int)(*end - word), word, *end + 1);
    number = strtod(copy, &copy_end);
    *end += copy_end - copy - (*end - word);
    return number;
}

md_status md_parse_number(const char *word, double *number, md_error *error) {
    char *end = NULL;
    *number = read_number(word, &end);
    if (end != word && *end == '\0')
        return MD_OK;
    const char *hint = "";
    if (*end == ',')
        hint = ": write a decimal point, not a comma, and separate numbers with spaces";
    else if ((unsigned char)*end >= 0x80)
        hint = ": it holds a character that is not ASCII, such as a long dash for a minus";
    return MD_REFUSE(error, "'%.60s' is not a number%s", word, hint);
}
