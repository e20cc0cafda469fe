/* libconfig wraps large integers, reads 010 as 8 or 10 by version, lets an unclosed comment swallow
 * the file, joins "C" "O" into one string, exits the process on an @include of a folder, and calls
 * most slips "syntax error". The scanner refuses those by name. It also respells what has only one
 * meaning: a no-break space, a Fortran exponent, and a comma that ends a list. */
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
    char mark;
    bool holds_sweep; /* it is the list `values` */
    int keys, items;
} bracket;

typedef struct {
    md_config_source *source;
    char *at;
    const char *file, *folder;
    bracket *open; /* the brackets around this place, from 1, which included files share */
    int nesting, first_nesting; /* here, and where this file began */
    int include_depth;
    const char *pending; /* the text from here is not yet in the source */
    int pending_line;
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

/* Passes over blanks, line ends and comments. */
static const char *next_token(const char *at) {
    for (const char *end = NULL;;) {
        at += md_span_blanks(at);
        if (*at == '\n' || *at == '\r')
            at++;
        else if (*at == '#' || strncmp(at, "//", 2) == 0)
            at += strcspn(at, "\n");
        else if (strncmp(at, "/*", 2) == 0 && (end = strstr(at + 2, "*/")))
            at = end + 2;
        else
            return at;
    }
}

static bool is_in_list(const scanner *s) {
    return s->open[s->nesting].mark == '[' || s->open[s->nesting].mark == '(';
}

static char *string_end(char *quote) {
    char *at = quote + 1;
    for (; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return *at == '"' ? at : NULL;
}

/* In the path of an @include, \\ stands for a backslash and \" for a quote. */
static void unescape(char *path) {
    for (const char *from = path; *from; *path++ = *from++)
        from += from[0] == '\\' && (from[1] == '\\' || from[1] == '"');
    *path = '\0';
}

static md_status scan_include(scanner *s, md_error *error) {
    char *quote = s->at + strlen("@include");
    quote += strcspn(quote, "\"\n");
    char *end = *quote == '"' ? string_end(quote) : NULL;
    if (!end)
        return MD_REFUSE(error, "@include needs a file name in double quotes");
    if (s->include_depth == MD_MAX_INCLUDE_DEPTH)
        return MD_REFUSE(error, "@include is over the limit of %d levels", MD_MAX_INCLUDE_DEPTH);
    if (s->source->includes++ == MD_MAX_INCLUDES)
        return MD_REFUSE(error, "@include is over the limit of %d files", MD_MAX_INCLUDES);
    MD_TRY(add_pending(s, error));
    char *path = NULL, *text = NULL;
    bool absolute = quote[1] == '/';
    *end = '\0';
    unescape(quote + 1);
    MD_TRY(md_string_set(&path, error, "%s%s%s", absolute ? "" : s->folder, absolute ? "" : "/",
                         quote + 1));
    md_status status = md_lines_read_all(path, &text, error);
    if (status == MD_OK) {
        status = scan_file((scanner){s->source, text, path, s->folder, s->open, s->nesting,
                                     s->nesting, .include_depth = s->include_depth + 1},
                           error);
        s->in_include = status != MD_OK;
    }
    free(path);
    free(text);
    s->wants_value = false;
    s->pending = s->at = end + 1;
    return status;
}

static md_status scan_string(scanner *s, md_error *error) {
    char *end = string_end(s->at);
    if (!end)
        return MD_REFUSE(error, "this string has no closing quote on its line");
    for (const char *c = s->at; c < end; c += *c == '\\' ? 2 : 1)
        if (*c == '\\' && strncasecmp(c, "\\x00", 4) == 0)
            return MD_REFUSE(error, "a string cannot hold \\x00");
    if (is_in_list(s) && end[1 + md_span_blanks(end + 1)] == '"')
        return MD_REFUSE(error, "a comma is missing between two strings, which would be joined");
    s->wants_value = false;
    s->at = end + 1;
    return MD_OK;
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
    if (!is_in_list(s) && after[0] == ',' && isdigit((unsigned char)after[1]))
        return MD_REFUSE(error, "write a number with a decimal point, and with no comma in it");
    char *end = NULL;
    (void)strtod(word, &end);
    if (end > word && (*end == 'd' || *end == 'D') &&
        isdigit((unsigned char)end[1 + (end[1] == '+' || end[1] == '-')])) {
        *end = 'e';
        (void)strtod(word, &end);
    }
    if (end + strspn(end, "L") < after)
        return MD_REFUSE(error, "%.*s is not a number: leave out any unit, and quote text", length,
                         word);
    return check_integer(word, length, error);
}

static md_status scan_word(scanner *s, md_error *error) {
    const char *word = s->at;
    int length = (int)strspn(word, WORD);
    char next = *next_token(word + length);
    bool logical = (length == 4 && strncasecmp(word, "true", 4) == 0) ||
                   (length == 5 && strncasecmp(word, "false", 5) == 0);
    if (!isalpha((unsigned char)*word)) {
        MD_TRY(scan_number(s, length, error));
    } else if (next == '=' || next == ':') {
        if (s->wants_value)
            return MD_REFUSE(error, "has no value");
        if (++s->open[s->nesting].keys > MAX_KEYS)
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

static md_status open_bracket(scanner *s, char mark, md_error *error) {
    if (s->nesting == MAX_NESTING)
        return MD_REFUSE(error, "brackets are over the limit of %d levels", MAX_NESTING);
    const bracket *outer = &s->open[s->nesting];
    if (mark == '{' && outer->mark == '(' && !outer->holds_sweep && outer->items >= MD_MAX_ITEMS)
        return MD_REFUSE(error, "a list is over the limit of %d items", MD_MAX_ITEMS);
    bool values = s->wants_value && s->key_length == 6 && strncmp(s->key, "values", 6) == 0;
    s->open[++s->nesting] = (bracket){.mark = mark, .holds_sweep = values};
    s->wants_value = false;
    return MD_OK;
}

/* Lists are counted here, since libconfig takes seconds over millions of items. */
static md_status scan_comma(scanner *s, md_error *error) {
    bracket *list = &s->open[s->nesting];
    char next = *next_token(s->at + 1);
    if (next == ']' || next == ')')
        *s->at = ' ';
    else if (++list->items >= MD_MAX_JOBS && list->holds_sweep)
        return MD_REFUSE(error, "the sweep is over the limit of %d runs", MD_MAX_JOBS);
    return MD_OK;
}

static md_status scan_mark(scanner *s, md_error *error) {
    char mark = *s->at;
    if ((unsigned char)mark >= 0x80)
        return MD_REFUSE(error, "a character that is not ASCII stands outside a string: look for "
                                "a curly quote or a long dash");
    if (mark == '\'')
        return MD_REFUSE(error, "text needs double quotes, not single ones");
    if (s->wants_value && strchr(";}", mark))
        return MD_REFUSE(error, "has no value");
    if (strchr("{[(", mark))
        MD_TRY(open_bracket(s, mark, error));
    else if (strchr("}])", mark) && s->nesting > s->first_nesting)
        s->nesting--;
    else if (mark == ',' && is_in_list(s))
        MD_TRY(scan_comma(s, error));
    if (strchr(";{}", mark))
        s->key = NULL;
    s->at++;
    return MD_OK;
}

static md_status scan_token(scanner *s, md_error *error) {
    char *at = s->at;
    size_t blanks = md_span_blanks(at);
    if (blanks > 0) {
        memset(at, ' ', blanks);
        s->at += blanks;
    } else if (*at == '#' || strncmp(at, "//", 2) == 0) {
        s->at += strcspn(at, "\r\n");
        if (s->at[0] == '\r' && s->at[1] && !strchr("\r\n", s->at[1]))
            return MD_REFUSE(error, "lines end in a lone carriage return. Use LF or CRLF");
    } else if (strncmp(at, "/*", 2) == 0) {
        char *end = strstr(at + 2, "*/");
        if (!end)
            return MD_REFUSE(error, "this /* comment is never closed");
        s->at = end + 2;
    } else if (*at == '"') {
        return scan_string(s, error);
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
    if (status == MD_OK && s.nesting > s.first_nesting)
        status = MD_REFUSE(error, "the text ends with a '%c' still open", s.open[s.nesting].mark);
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
    char *copy = NULL;
    bracket open[MAX_NESTING + 1] = {0};
    MD_TRY(md_string_set(&copy, error, "%s", text));
    md_status status = scan_file((scanner){source, copy, file, folder, open, .nesting = 0}, error);
    free(copy);
    return status;
}
