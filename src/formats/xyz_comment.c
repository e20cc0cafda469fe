#include "formats/xyz_comment.h"

#include "base/memory.h"
#include "formats/words.h"

#include <string.h>
#include <strings.h>

/* The keys that change the structure. */
static const char *const DECISIVE[] = {"Lattice", "pbc", "Properties"};

char *md_xyz_comment_find(const md_xyz_comment *comment, const char *key) {
    for (int k = 0; k < comment->count; k++)
        if (strcasecmp(comment->keys[k], key) == 0)
            return comment->values[k];
    return NULL;
}

static char *after_spaces(char *text) {
    return text + strspn(text, " ");
}

static bool is_quote(char letter) {
    return letter == '"' || letter == '\'';
}

/* The end of the token that starts at `text`: a quoted string, a bracketed list or a bare word. */
static char *token_end(char *text, const char *stops) {
    char *at = text;
    if (is_quote(*at)) {
        for (at++; *at && *at != *text; at++)
            at += at[0] == '\\' && at[1];
        return at;
    }
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at)); at++)
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    return at;
}

/* A stray quote or bracket, or a missing space, makes the next key a part of the token. */
static md_status refuse_swallowed_key(const char *token, md_error *error) {
    for (int k = 0; k < MD_COUNT_OF(DECISIVE); k++) {
        char *key = strcasestr(token, DECISIVE[k]);
        if (key && *after_spaces(key + strlen(DECISIVE[k])) == '=')
            return MD_REFUSE(error,
                             "the key %s is a part of '%.60s'. Is a quote, a bracket or a space "
                             "missing before it?",
                             DECISIVE[k], token);
    }
    return MD_OK;
}

/* Cuts a token off *cursor, drops its quotes, and says whether '=' follows. */
static md_status cut_token(char **cursor, const char *stops, char **token, bool *assigned,
                           md_error *error) {
    char *start = after_spaces(*cursor), *end = token_end(start, stops);
    bool quoted = is_quote(*start), well_quoted = quoted && *end && strchr(" =", end[1]);
    char *rest = after_spaces(end + (quoted && *end));
    *assigned = *rest == '=';
    *cursor = rest + *assigned;
    *end = '\0';
    *token = start + quoted;
    return well_quoted ? MD_OK : refuse_swallowed_key(*token, error);
}

/* Spaces may stand around '=', so in `name= pbc="T T F"` only the second '=' shows that the first
 * value is empty. */
static bool has_no_value(char *cursor) {
    return *cursor == ' ' && *after_spaces(token_end(after_spaces(cursor), " =")) == '=';
}

/* As in `Lattice: 5 0 0 ...`, or `positions in bohr`. */
static bool is_hint(const char *word, const char *rest) {
    size_t values = strspn(rest, "\"'[(:,+-.0123456789eETF ");
    int gaps = 0;
    for (size_t k = 1; k < values; k++)
        gaps += rest[k - 1] == ' ' && rest[k] != ' ';
    return (gaps >= 2 && md_word_is_among(word, "Lattice* pbc* cell* box*")) ||
           strcasestr(word, "bohr") || strstr(word, "atomic_unit");
}

static md_status add_pair(md_xyz_comment *comment, const char *key, char *value, md_error *error) {
    const char *earlier = md_xyz_comment_find(comment, key);
    for (int k = 0; k < MD_COUNT_OF(DECISIVE) && earlier; k++)
        if (strcasecmp(key, DECISIVE[k]) == 0 && strcmp(earlier, value) != 0)
            return MD_REFUSE(error, "the key %s has two different values", DECISIVE[k]);
    if (comment->count == MD_XYZ_MAX_KEYS)
        return MD_REFUSE(error, "the line is over the limit of %d keys", MD_XYZ_MAX_KEYS);
    comment->keys[comment->count] = key;
    comment->values[comment->count++] = value;
    return MD_OK;
}

md_status md_xyz_comment_parse(md_xyz_comment *comment, const char *line, md_error *error) {
    comment->count = 0;
    comment->hint = NULL;
    MD_TRY(md_string_set(&comment->text, error, "%s", line));
    for (char *at = comment->text; *at; at++)
        memset(at, ' ', md_blank_length(at));
    for (char *cursor = comment->text; *cursor;) {
        char *key = NULL, *value = NULL;
        bool assigned = false;
        MD_TRY(cut_token(&cursor, " =", &key, &assigned, error));
        if (!assigned) {
            comment->hint = !comment->hint && is_hint(key, cursor) ? key : comment->hint;
            continue;
        }
        if (has_no_value(cursor))
            value = key + strlen(key);
        else
            MD_TRY(cut_token(&cursor, " ", &value, &assigned, error));
        MD_TRY(add_pair(comment, key, value, error));
    }
    return MD_OK;
}
