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
    free(xyz->comment.text);
    for (int k = 0; k < MD_XYZ_MAX_COLUMNS; k++)
        free(xyz->columns[k].values);
    *xyz = (md_xyz){0};
}

const char *md_xyz_value(const md_xyz *xyz, const char *key) {
    return md_xyz_comment_find(&xyz->comment, key);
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
    const char *separators = text[0] == '[' ? " ,[]" : " {}";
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

static void add_column(md_xyz *xyz, const char *name, char type, int width) {
    md_xyz_column *column = &xyz->columns[xyz->column_count++];
    column->name = name;
    column->type = type;
    column->width = width;
}

static md_status declare_columns(md_xyz *xyz, md_error *error) {
    char *cursor = md_xyz_comment_find(&xyz->comment, "Properties");
    xyz->column_count = 0;
    xyz->has_undeclared_columns = false;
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

/* OVITO writes a type that has no name as Type_1. */
static md_status parse_species(const char *word, double *species, md_error *error) {
    const char *digits = strncasecmp(word, "Type_", 5) == 0 ? word + 5 : word;
    char *end = NULL;
    long given = strtol(digits, &end, 10);
    *species = *end == '\0' && given > 0 ? -(double)given : md_element_find(word);
    return *species != 0
               ? MD_OK
               : MD_REFUSE(error, "'%.60s' is not a chemical element, or a type from 1 on", word);
}

static md_status parse_atom(md_xyz *xyz, size_t atom, md_error *error) {
    char *cursor = xyz->lines.line;
    for (int k = 0; k < xyz->column_count; k++) {
        md_xyz_column *column = &xyz->columns[k];
        size_t width = (size_t)column->width;
        bool is_species = strcasecmp(column->name, "species") == 0;
        MD_TRY(MD_RESERVE(column->values, column->capacity, (atom + 1) * width, error));
        for (size_t c = 0; c < width; c++) {
            const char *word = md_next_word(&cursor);
            double *value = &column->values[atom * width + c];
            *value = NAN;
            if (!word)
                return MD_REFUSE(error, "the line ends before its '%.60s' column is complete",
                                 column->name);
            if (is_species && (column->type == 'S' || column->type == 'I'))
                MD_TRY(parse_species(word, value, error));
            else if (column->type == 'L')
                MD_TRY(parse_value(word, value, error));
            else if (column->type != 'S')
                MD_TRY(md_parse_number(word, value, error));
        }
    }
    const char *more = md_next_word(&cursor);
    if (more && md_xyz_value(xyz, "Properties"))
        return MD_REFUSE(error, "the line has more columns than Properties declares");
    xyz->has_undeclared_columns |= more && *more != '#';
    return MD_OK;
}

static md_status parse_count(md_xyz *xyz, md_error *error) {
    const char *line = xyz->lines.line + md_span_blanks(xyz->lines.line);
    char *end = NULL;
    long long count = strtoll(line, &end, 10);
    if (end == line || end[md_span_blanks(end)] || count < 1)
        return MD_REFUSE(error, "a frame must start with its number of atoms, not with '%.60s'%s",
                         line, xyz->first_line ? ". Is the last frame's count too low?" : "");
    MD_TRY(xyz->reading ? md_reading_check_count(xyz->reading, count, error)
                        : md_system_check_count(count, error));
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
    MD_TRY(md_xyz_comment_parse(&xyz->comment, xyz->lines.line, error));
    return declare_columns(xyz, error);
}

md_status md_xyz_next(md_xyz *xyz, md_error *error) {
    md_lines *lines = &xyz->lines;
    xyz->count = 0;
    do
        MD_TRY(md_lines_next(lines, error));
    while (lines->line && !lines->line[md_span_blanks(lines->line)]);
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
