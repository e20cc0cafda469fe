#include "formats/xyz.h"

#include "base/memory.h"
#include "model/elements.h"
#include "model/system.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

md_status md_xyz_open(md_xyz *xyz, const char *path, md_error *error) {
    *xyz = (md_xyz){0};
    return md_lines_open(&xyz->lines, path, error);
}

void md_xyz_close(md_xyz *xyz) {
    md_lines_close(&xyz->lines);
    free(xyz->comment);
    for (int k = 0; k < MD_XYZ_MAX_COLUMNS; k++)
        free(xyz->columns[k].values);
    *xyz = (md_xyz){0};
}

static char *find_value(const md_xyz *xyz, const char *key) {
    for (int k = 0; k < xyz->key_count; k++)
        if (strcasecmp(xyz->keys[k], key) == 0)
            return xyz->values[k];
    return NULL;
}

const char *md_xyz_value(const md_xyz *xyz, const char *key) {
    return find_value(xyz, key);
}

const md_xyz_column *md_xyz_column_of(const md_xyz *xyz, const char *name) {
    for (int k = 0; k < xyz->column_count; k++)
        if (strcasecmp(xyz->columns[k].name, name) == 0)
            return &xyz->columns[k];
    return NULL;
}

const double *md_xyz_column_values(const md_xyz *xyz, const char *name, int width) {
    const md_xyz_column *column = md_xyz_column_of(xyz, name);
    return column && column->width == width ? column->values : NULL;
}

static md_status parse_value(const char *word, double *value, md_error *error) {
    bool yes = strcasecmp(word, "T") == 0 || strcasecmp(word, "true") == 0;
    *value = yes;
    if (yes || strcasecmp(word, "F") == 0 || strcasecmp(word, "false") == 0)
        return MD_OK;
    return md_parse_number(word, value, error);
}

static md_status parse_values(char *text, double *numbers, int count, md_error *error) {
    /* Commas separate only inside brackets: elsewhere they would be decimal commas. */
    const char *separators = text[0] == '[' ? " \t,[]" : " \t{}";
    int found = 0;
    for (char *word = NULL; (word = strtok_r(text, separators, &text)); found++)
        if (found < count)
            MD_TRY(parse_value(word, &numbers[found], error));
    if (found != count)
        return MD_REFUSE(error, "needs %d values, and has %d", count, found);
    return MD_OK;
}

md_status md_xyz_numbers(const md_xyz *xyz, const char *key, double *numbers, int count,
                         md_error *error) {
    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", md_xyz_value(xyz, key)));
    md_status status = parse_values(copy, numbers, count, error);
    free(copy);
    if (status != MD_OK)
        md_error_prefix(error, "%s:%" PRId64 ": %s", xyz->lines.path, xyz->first_line + 1, key);
    return status;
}

/* The end of the token that starts at `text`: a quoted string, a bracketed list or a bare word. */
static char *token_end(char *text, const char *stops) {
    char *at = text;
    if (*at == '"' || *at == '\'') {
        for (at++; *at && *at != *text; at++)
            at += at[0] == '\\' && at[1];
        return at;
    }
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at)); at++)
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    return at;
}

/* Cuts a token off *cursor, drops its quotes, and says whether '=' follows. */
static char *cut_token(char **cursor, const char *stops, bool *assigned) {
    char *token = *cursor + strspn(*cursor, " \t");
    char *end = token_end(token, stops);
    bool quoted = *token == '"' || *token == '\'';
    char *rest = end + (quoted && *end);
    rest += strspn(rest, " \t");
    *assigned = *rest == '=';
    *cursor = rest + *assigned;
    *end = '\0';
    return token + quoted;
}

/* Anything that is not key=value is free text, as in a plain XYZ file. */
static md_status split_comment(md_xyz *xyz, md_error *error) {
    xyz->key_count = 0;
    for (char *cursor = xyz->comment; *cursor;) {
        bool assigned = false;
        const char *key = cut_token(&cursor, " \t=", &assigned);
        if (!assigned)
            continue;
        if (xyz->key_count == MD_XYZ_MAX_KEYS)
            return MD_REFUSE(error, "the line is over the limit of %d keys", MD_XYZ_MAX_KEYS);
        xyz->keys[xyz->key_count] = key;
        xyz->values[xyz->key_count++] = cut_token(&cursor, " \t", &assigned);
    }
    return MD_OK;
}

static void add_column(md_xyz *xyz, const char *name, char type, int width) {
    md_xyz_column *column = &xyz->columns[xyz->column_count++];
    column->name = name;
    column->type = type;
    column->width = width;
}

static md_status declare_columns(md_xyz *xyz, md_error *error) {
    char *cursor = find_value(xyz, "Properties");
    xyz->column_count = 0;
    if (!cursor) {
        add_column(xyz, "species", 'S', 1);
        add_column(xyz, "pos", 'R', 3);
    }
    for (const char *name = NULL; cursor && (name = strtok_r(cursor, ":", &cursor));) {
        const char *type = strtok_r(cursor, ":", &cursor), *digits = strtok_r(cursor, ":", &cursor);
        char *end = NULL;
        long width = digits ? strtol(digits, &end, 10) : 0;
        if (width < 1 || width > 1000 || *end || type[1] || !strchr("SRILsril", type[0]))
            return MD_REFUSE(error, "Properties: '%.60s' needs a type and a width, as in pos:R:3",
                             name);
        if (xyz->column_count == MD_XYZ_MAX_COLUMNS)
            return MD_REFUSE(error, "Properties is over the limit of %d columns",
                             MD_XYZ_MAX_COLUMNS);
        add_column(xyz, name, (char)toupper(type[0]), (int)width);
    }
    return MD_OK;
}

/* A symbol, or an atomic number in its place. */
static md_status parse_species(const char *word, double *number, md_error *error) {
    char *end = NULL;
    long given = strtol(word, &end, 10);
    *number = *end == '\0' && md_element_exists(given) ? (double)given : md_element_find(word);
    return *number > 0 ? MD_OK : MD_REFUSE(error, "'%.60s' is not a chemical element", word);
}

static md_status parse_atom(md_xyz *xyz, size_t atom, md_error *error) {
    char *cursor = xyz->lines.line;
    for (int k = 0; k < xyz->column_count; k++) {
        md_xyz_column *column = &xyz->columns[k];
        size_t width = (size_t)column->width;
        MD_TRY(MD_RESERVE(column->values, column->capacity, (atom + 1) * width, error));
        for (size_t c = 0; c < width; c++) {
            const char *word = md_next_word(&cursor);
            double *value = &column->values[atom * width + c];
            *value = NAN;
            if (!word)
                return MD_REFUSE(error, "the line ends before its '%.60s' column is complete",
                                 column->name);
            if (column->type == 'L')
                MD_TRY(parse_value(word, value, error));
            else if (column->type != 'S')
                MD_TRY(md_parse_number(word, value, error));
            else if (strcasecmp(column->name, "species") == 0)
                MD_TRY(parse_species(word, value, error));
        }
    }
    if (md_xyz_value(xyz, "Properties") && md_next_word(&cursor))
        return MD_REFUSE(error, "the line has more columns than Properties declares");
    return MD_OK;
}

static md_status parse_count(md_xyz *xyz, md_error *error) {
    const char *line = xyz->lines.line;
    char *end = NULL;
    long long count = strtoll(line, &end, 10);
    if (end == line || end[strspn(end, " \t")] || count < 1)
        return MD_REFUSE(error, "a frame must start with its number of atoms, not with '%.60s'%s",
                         line, xyz->first_line ? ". Is the last frame's count too low?" : "");
    MD_TRY(md_system_check_count(count, error));
    xyz->count = (int)count;
    xyz->first_line = xyz->lines.number;
    return MD_OK;
}

/* Line `row` of a frame: the count, the comment, or an atom. */
static md_status parse_row(md_xyz *xyz, int64_t row, md_error *error) {
    if (!xyz->lines.line)
        return MD_REFUSE(error, "the file ends after %" PRId64 " of the frame's %d atoms",
                         row < 2 ? 0 : row - 2, xyz->count);
    if (row == 0)
        return parse_count(xyz, error);
    if (row > 1)
        return parse_atom(xyz, (size_t)row - 2, error);
    MD_TRY(md_string_set(&xyz->comment, error, "%s", xyz->lines.line));
    MD_TRY(split_comment(xyz, error));
    return declare_columns(xyz, error);
}

md_status md_xyz_next(md_xyz *xyz, md_error *error) {
    md_lines *lines = &xyz->lines;
    xyz->count = 0;
    do
        MD_TRY(md_lines_next(lines, error));
    while (lines->line && !lines->line[strspn(lines->line, " \t")]);
    if (!lines->line)
        return MD_OK;

    for (int64_t row = 0; row < 2 + (int64_t)xyz->count; row++) {
        if (row > 0)
            MD_TRY(md_lines_next(lines, error));
        md_status status = parse_row(xyz, row, error);
        if (status != MD_OK) {
            md_error_prefix(error, "%s:%" PRId64, lines->path, lines->number);
            return status;
        }
    }
    return MD_OK;
}
