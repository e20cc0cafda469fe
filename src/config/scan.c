/* libconfig wraps large integers, reads 010 as 8 or 10 by version, lets an unclosed comment swallow
 * the file, exits the process on an @include of a folder, and calls most slips "syntax error". */
#include "config/source.h"

#include "base/lines.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

/* libconfig takes a time that grows as the square of a group's keys. */
enum { MAX_NESTING = 32, MAX_KEYS = 256 };

static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.*";

typedef struct {
    md_config_source *source;
    const char *at, *file, *folder;
    const char *pending; /* the text from here is not yet in the source */
    int pending_line;
    int include_depth;
    int nesting;
    char open[MAX_NESTING + 1]; /* the brackets around this place, from 1 */
    int keys[MAX_NESTING + 1];
    const char *key; /* the last name that was assigned to */
    int key_length;
    bool wants_value; /* and nothing has followed its = yet */
    bool in_include;  /* the message already names a file */
} scanner;

static md_status scan_file(scanner s, md_error *error);

static int line_of(const scanner *s) {
    int line = s->pending_line;
    for (const char *c = s->pending; c < s->at; c++)
        line += c[0] == '\n' && c[1];
    return line;
}

static md_status add_pending(scanner *s, md_error *error) {
    MD_TRY(md_config_source_add(s->source, s->file, s->pending_line, s->pending,
                                (size_t)(s->at - s->pending), error));
    s->pending_line = line_of(s);
    s->pending = s->at;
    return MD_OK;
}

static const char *string_end(const char *quote) {
    const char *at = quote + 1;
    for (; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return *at == '"' ? at : NULL;
}

static md_status scan_include(scanner *s, md_error *error) {
    const char *quote = s->at + strcspn(s->at, "\"\n");
    const char *end = *quote == '"' ? string_end(quote) : NULL;
    if (!end)
        return MD_REFUSE(error, "@include needs a file name in double quotes");
    if (s->include_depth == MD_MAX_INCLUDE_DEPTH)
        return MD_REFUSE(error, "@include is over the limit of %d levels", MD_MAX_INCLUDE_DEPTH);
    if (s->source->includes++ == MD_MAX_INCLUDES)
        return MD_REFUSE(error, "@include is over the limit of %d files", MD_MAX_INCLUDES);
    MD_TRY(add_pending(s, error));
    char *path = NULL, *text = NULL;
    bool absolute = quote[1] == '/';
    MD_TRY(md_string_set(&path, error, "%s%s%.*s", absolute ? "" : s->folder, absolute ? "" : "/",
                         (int)(end - quote - 1), quote + 1));
    md_status status = md_lines_read_all(path, &text, error);
    if (status == MD_OK) {
        status = scan_file(
            (scanner){s->source, text, path, s->folder, .include_depth = s->include_depth + 1},
            error);
        s->in_include = status != MD_OK;
    }
    free(path);
    free(text);
    s->pending = s->at = end + 1;
    return status;
}

static md_status check_integer(const char *word, int length, md_error *error) {
    bool hex = strncasecmp(word, "0x", 2) == 0;
    char *end = NULL;
    errno = 0;
    long long value = strtoll(word, &end, hex ? 16 : 10);
    bool wide = *end == 'L';
    if (end != word + length && !wide)
        return MD_OK;
    const char *digits = word + strspn(word, "+-");
    if (!hex && digits[0] == '0' && isdigit((unsigned char)digits[1]))
        return MD_REFUSE(error, "%.*s may be read as octal: drop its leading zero", length, word);
    if (errno == ERANGE)
        return MD_REFUSE(error, "%.*s is too large for an integer", length, word);
    if (!wide && (value > INT32_MAX || value < INT32_MIN))
        return MD_REFUSE(error, "libconfig would wrap %.*s to 32 bits: write %.*sL", length, word,
                         length, word);
    return MD_OK;
}

static md_status scan_number(scanner *s, int length, md_error *error) {
    const char *word = s->at, *after = word + length;
    bool in_list = s->open[s->nesting] == '[' || s->open[s->nesting] == '(';
    if (!in_list && after[0] == ',' && isdigit((unsigned char)after[1]))
        return MD_REFUSE(error, "write a number with a decimal point, and with no comma in it");
    char *end = NULL;
    (void)strtod(word, &end);
    if (end + strspn(end, "L") < after)
        return MD_REFUSE(error, "%.*s is not a number: leave out any unit, and quote text", length,
                         word);
    return check_integer(word, length, error);
}

static md_status scan_word(scanner *s, md_error *error) {
    const char *word = s->at;
    int length = (int)strspn(word, WORD);
    char next = word[(size_t)length + strspn(word + length, " \t\n")];
    bool logical = (length == 4 && strncasecmp(word, "true", 4) == 0) ||
                   (length == 5 && strncasecmp(word, "false", 5) == 0);
    if (!isalpha((unsigned char)*word)) {
        MD_TRY(scan_number(s, length, error));
    } else if (next == '=' || next == ':') {
        if (s->wants_value)
            return MD_REFUSE(error, "has no value");
        if (++s->keys[s->nesting] > MAX_KEYS)
            return MD_REFUSE(error, "a group is over the limit of %d keys", MAX_KEYS);
        s->key = word;
        s->key_length = length;
    } else if (!logical) {
        return MD_REFUSE(error,
                         "stray word '%.*s': text needs double quotes, a number takes no unit, "
                         "and a key needs '='",
                         length, word);
    }
    s->wants_value = s->key == word;
    s->at += length;
    return MD_OK;
}

static md_status scan_mark(scanner *s, md_error *error) {
    char mark = *s->at;
    if ((unsigned char)mark >= 0x80)
        return MD_REFUSE(error, "a character that is not ASCII stands outside a string: look for "
                                "a curly quote, a long dash or a no-break space");
    if (mark == '\'')
        return MD_REFUSE(error, "text needs double quotes, not single ones");
    if (s->wants_value && strchr(";}", mark))
        return MD_REFUSE(error, "has no value");
    if (strchr("{[(", mark)) {
        s->wants_value = false;
        if (s->nesting == MAX_NESTING)
            return MD_REFUSE(error, "brackets are over the limit of %d levels", MAX_NESTING);
        s->open[++s->nesting] = mark;
        s->keys[s->nesting] = 0;
    } else if (strchr("}])", mark) && s->nesting > 0) {
        s->nesting--;
    }
    if (strchr(";{}", mark))
        s->key = NULL;
    s->at++;
    return MD_OK;
}

static md_status scan_token(scanner *s, md_error *error) {
    const char *at = s->at;
    if (*at == '#' || strncmp(at, "//", 2) == 0) {
        s->at += strcspn(at, "\n");
    } else if (strncmp(at, "/*", 2) == 0) {
        const char *end = strstr(at + 2, "*/");
        if (!end)
            return MD_REFUSE(error, "this /* comment is never closed");
        s->at = end + 2;
    } else if (*at == '"') {
        const char *end = string_end(at);
        if (!end)
            return MD_REFUSE(error, "this string has no closing quote on its line");
        s->wants_value = false;
        s->at = end + 1;
    } else if (strncmp(at, "@include", 8) == 0) {
        return scan_include(s, error);
    } else {
        return strchr(WORD, *at) ? scan_word(s, error) : scan_mark(s, error);
    }
    return MD_OK;
}

static md_status scan_file(scanner s, md_error *error) {
    s.pending = s.at;
    s.pending_line = 1;
    md_status status = MD_OK;
    while (*s.at && status == MD_OK)
        status = scan_token(&s, error);
    if (status == MD_OK && s.nesting > 0)
        status = MD_REFUSE(error, "the text ends with a '%c' still open", s.open[s.nesting]);
    if (status == MD_OK)
        status = add_pending(&s, error);
    if (status == MD_OK || s.in_include || !s.file)
        return status;
    if (s.key)
        md_error_prefix(error, "%.*s", s.key_length, s.key);
    md_error_prefix(error, "%s:%d", s.file, line_of(&s));
    return status;
}

md_status md_config_scan(md_config_source *source, const char *text, const char *file,
                         const char *folder, md_error *error) {
    return scan_file((scanner){source, text, file, folder, .include_depth = 0}, error);
}
