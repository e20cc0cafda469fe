#include "formats/lammps_dump.h"

#include "formats/lammps_atoms.h"
#include "formats/words.h"
#include "model/elements.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ABSENT = -1 };

/* The columns that are read, and those that cannot change a run: forces, charges, and the results
 * of computes, fixes and variables. */
static const char KNOWN_COLUMNS[] =
    "id mol type typelabel element mass x y z xs ys zs xu yu zu xsu "
    "ysu zsu ix iy iz vx vy vz fx fy fz q proc procp1 c_* f_* v_*";

/* Where each quantity stands in an atom's line. */
typedef struct {
    int count;
    int id, molecule, type, label, mass, position[3], image[3], velocity[3], group[MD_MAX_GROUPS];
    bool scaled, wrapped[3];
} columns;

typedef struct {
    md_reading *reading;
    md_words line;
    int64_t frames, count; /* the count is ABSENT until the frame gives it */
    bool has_box;
    double origin[3];
    columns columns;
    md_lammps_atoms atoms;
} reader;

static md_status need_line(reader *r, md_error *error) {
    MD_TRY(md_words_next_filled(&r->line, "#", error));
    if (!md_words_ended(&r->line))
        return MD_OK;
    return MD_REFUSE(error, "%s ends within frame %" PRId64 "%s", r->line.lines.path, r->frames,
                     r->frames ? ": choose an earlier one with structure.frame" : "");
}

/* A dump gives the bounds of the rectangular box that holds the tilted one. */
static void take_bounds(reader *r, double rows[3][4]) {
    double xy = rows[0][2], xz = rows[1][2], yz = rows[2][2];
    double below[3] = {fmin(0, xy) + fmin(0, xz), fmin(0, yz), 0};
    double above[3] = {fmax(0, xy) + fmax(0, xz), fmax(0, yz), 0};
    const double tilts[3][3] = {{0}, {xy}, {xz, yz}};
    memcpy(r->atoms.cell.vector, tilts, sizeof tilts);
    for (int k = 0; k < 3; k++) {
        r->origin[k] = rows[k][0] - below[k];
        r->atoms.cell.vector[k][k] = rows[k][1] - above[k] - r->origin[k];
    }
}

/* Old versions of LAMMPS write no boundary flags. */
static md_status parse_boundaries(reader *r, int first, md_error *error) {
    const md_words *line = &r->line;
    for (int k = 0; k < 3; k++) {
        const char *flag = line->count == first       ? "pp"
                           : line->count == first + 3 ? line->word[first + k]
                                                      : "";
        r->atoms.cell.periodic[k] = md_word_is_among(flag, "pp p");
        if (!md_word_is_among(flag, "pp p f s m ff fs fm sf ss sm mf ms mm"))
            return MD_REFUSE(error, "'%s' must end in three boundary flags, such as pp pp ff",
                             md_words_quote(line).text);
    }
    return MD_OK;
}

static md_status parse_box_row(const md_words *line, int width, double row[4], md_error *error) {
    MD_TRY(md_words_numbers(line, 0, width, row, error));
    return line->count == width ? MD_OK
                                : MD_REFUSE(error,
                                            "the line has %d numbers, and its ITEM: BOX BOUNDS "
                                            "announces %d. A tilted box needs 'xy xz yz' there",
                                            line->count, width);
}

static md_status read_box(reader *r, md_error *error) {
    bool tilted = md_words_match(&r->line, 3, "xy xz yz");
    bool general = md_words_match(&r->line, 3, "abc origin");
    MD_TRY(md_words_locate(&r->line,
                           parse_boundaries(r,
                                            tilted    ? 6
                                            : general ? 5
                                                      : 3,
                                            error),
                           error));
    double rows[3][4] = {{0}};
    for (int k = 0; k < 3; k++) {
        MD_TRY(need_line(r, error));
        MD_TRY(md_words_locate(
            &r->line, parse_box_row(&r->line, general ? 4 : 2 + tilted, rows[k], error), error));
        memcpy(r->atoms.cell.vector[k], rows[k], sizeof r->atoms.cell.vector[k]);
        r->origin[k] = rows[k][3];
    }
    if (!general)
        take_bounds(r, rows);
    r->has_box = true;
    return MD_OK;
}

/* The names follow "ITEM: ATOMS". */
static int find_column(const md_words *line, const char *name) {
    for (int k = 2; k < line->count; k++)
        if (strcasecmp(line->word[k], name) == 0)
            return k - 2;
    return ABSENT;
}

static int find_component(const md_words *line, const char *prefix, int axis, const char *suffix) {
    char name[8];
    snprintf(name, sizeof name, "%s%c%s", prefix, "xyz"[axis], suffix);
    return find_column(line, name);
}

/* Takes each axis unwrapped if it can, unless a tilt couples it to an axis that is wrapped. */
static bool find_positions(const md_words *line, const md_cell *cell, bool scaled, bool unwrap,
                           columns *found) {
    bool usable = true;
    found->scaled = scaled;
    for (int k = 0; k < 3; k++) {
        int unwrapped = unwrap ? find_component(line, "", k, scaled ? "su" : "u") : ABSENT;
        found->wrapped[k] = unwrapped == ABSENT;
        found->position[k] =
            found->wrapped[k] ? find_component(line, "", k, scaled ? "s" : "") : unwrapped;
        usable &= found->position[k] != ABSENT;
    }
    for (int k = 0; k < 9 && !scaled; k++)
        usable &= cell->vector[k / 3][k % 3] == 0 || found->wrapped[k / 3] == found->wrapped[k % 3];
    return usable;
}

static md_status find_group_columns(reader *r, md_error *error) {
    const md_settings *settings = r->reading->settings;
    for (int g = 0; g < settings->group_count; g++) {
        const md_group_settings *group = &settings->groups[g];
        r->columns.group[g] = group->column ? find_column(&r->line, group->column) : ABSENT;
        if (group->column && (r->columns.group[g] == ABSENT || group->column_index > 0))
            return MD_REFUSE(
                error, "there is no column \"%s\" with an index %" PRId64 ", for the group \"%s\"",
                group->column, group->column_index, group->name);
    }
    return MD_OK;
}

static void name_unused_columns(reader *r) {
    for (int k = 0; k < r->columns.count; k++) {
        const char *name = r->line.word[k + 2];
        bool used = md_word_is_among(name, KNOWN_COLUMNS);
        for (int g = 0; g < r->reading->settings->group_count; g++)
            used |= r->columns.group[g] == k;
        if (!used)
            md_reading_leave_out(r->reading, "the column '%.60s'", name);
    }
}

static md_status parse_columns(reader *r, md_error *error) {
    const md_words *line = &r->line;
    columns *found = &r->columns;
    if (r->count == ABSENT || !r->has_box)
        return MD_REFUSE(error, "ITEM: NUMBER OF ATOMS and ITEM: BOX BOUNDS must come before this");
    int element = find_column(line, "element");
    *found = (columns){.count = line->count - 2,
                       .id = find_column(line, "id"),
                       .molecule = find_column(line, "mol"),
                       .type = find_column(line, "type"),
                       .label = element != ABSENT ? element : find_column(line, "typelabel"),
                       .mass = find_column(line, "mass")};
    int velocities = 0;
    for (int k = 0; k < 3; k++) {
        found->image[k] = find_component(line, "i", k, "");
        found->velocity[k] = find_component(line, "v", k, "");
        velocities += found->velocity[k] != ABSENT;
    }
    if (velocities % 3 != 0)
        return MD_REFUSE(error, "the velocities need all of the columns vx, vy and vz");
    const md_cell *cell = &r->atoms.cell;
    if (!find_positions(line, cell, false, true, found) &&
        !find_positions(line, cell, true, true, found) &&
        !find_positions(line, cell, false, false, found))
        return MD_REFUSE(error, "the positions need the columns x y z, xu yu zu, xs ys zs or "
                                "xsu ysu zsu");
    MD_TRY(find_group_columns(r, error));
    name_unused_columns(r);
    return MD_OK;
}

/* These two leave the value as it is if the column is absent. */
static md_status get(const reader *r, int column, double *value, md_error *error) {
    return column == ABSENT ? MD_OK : md_words_numbers(&r->line, column, 1, value, error);
}

static md_status get_whole(const reader *r, int column, const char *what, double least, double most,
                           int64_t *value, md_error *error) {
    return column == ABSENT ? MD_OK
                            : md_words_whole(&r->line, column, what, least, most, value, error);
}

static md_status parse_position(const reader *r, double position[3], md_error *error) {
    const columns *from = &r->columns;
    double given[3] = {0};
    int64_t image[3] = {0};
    for (int k = 0; k < 3; k++) {
        MD_TRY(get(r, from->position[k], &given[k], error));
        if (from->wrapped[k])
            MD_TRY(get_whole(r, from->image[k], "an image flag", -1e9, 1e9, &image[k], error));
    }
    for (int c = 0; c < 3; c++) {
        position[c] = from->scaled ? r->origin[c] : given[c];
        for (int k = 0; k < 3; k++)
            position[c] +=
                ((from->scaled ? given[k] : 0) + (double)image[k]) * r->atoms.cell.vector[k][c];
    }
    return MD_OK;
}

/* The type column may hold labels in place of numbers. */
static md_status parse_kind(const reader *r, md_lammps_atom *atom, md_error *error) {
    const columns *from = &r->columns;
    int label = from->label;
    int64_t type = 0;
    if (from->type != ABSENT && !strchr("+-.0123456789", *r->line.word[from->type]))
        label = label == ABSENT ? from->type : label;
    else
        MD_TRY(get_whole(r, from->type, "the atom type", 1, INT32_MAX, &type, error));
    atom->type = (int)type;
    atom->labelled = label == ABSENT ? 0 : md_element_find(r->line.word[label]);
    MD_TRY(get(r, from->mass, &atom->mass, error));
    return from->mass == ABSENT || atom->mass > 0 ? MD_OK
                                                  : MD_REFUSE(error, "a mass must be positive");
}

static md_status parse_atom(reader *r, md_error *error) {
    const columns *from = &r->columns;
    if (md_words_match(&r->line, 0, "ITEM:"))
        return MD_REFUSE(error, "the frame announces %" PRId64 " atoms, and has %zu", r->count,
                         r->atoms.count);
    if (r->line.count != from->count)
        return MD_REFUSE(error, "the line has %d columns, and ITEM: ATOMS names %d", r->line.count,
                         from->count);
    md_lammps_atom atom = {.line = r->line.lines.number};
    MD_TRY(get_whole(r, from->id, "an id", 0, 0x1p53, &atom.id, error));
    MD_TRY(get_whole(r, from->molecule, "a molecule id", -INT32_MAX, INT32_MAX, &atom.molecule,
                     error));
    MD_TRY(parse_kind(r, &atom, error));
    MD_TRY(parse_position(r, atom.position, error));
    for (int c = 0; c < 3; c++)
        MD_TRY(get(r, from->velocity[c], &atom.velocity[c], error));
    for (int g = 0; g < r->reading->settings->group_count; g++) {
        double value = NAN;
        MD_TRY(get(r, from->group[g], &value, error));
        atom.groups |= value == r->reading->settings->groups[g].value ? 1U << g : 0;
    }
    return md_lammps_atoms_add(&r->atoms, &atom, error);
}

static md_status parse_count(reader *r, md_error *error) {
    MD_TRY(md_words_whole(&r->line, 0, "the number of atoms", 0, MD_MAX_ATOMS, &r->count, error));
    return r->count > 0 ? md_reading_check_count(r->reading, r->count, error) : MD_OK;
}

/* Reads an item that comes before the atoms. */
static md_status read_item(reader *r, md_error *error) {
    const md_words *line = &r->line;
    if (md_words_match(line, 0, "ITEM: BOX BOUNDS"))
        return read_box(r, error);
    bool count = md_words_match(line, 0, "ITEM: NUMBER OF ATOMS");
    bool units = md_words_match(line, 0, "ITEM: UNITS");
    if (!count && !units && !md_words_match(line, 0, "ITEM: TIMESTEP") &&
        !md_words_match(line, 0, "ITEM: TIME"))
        return md_words_locate(&r->line,
                               MD_REFUSE(error, "'%s' is not an item of a LAMMPS dump of atoms%s",
                                         md_words_quote(line).text,
                                         r->frames ? ". Is the last frame's count too low?" : ""),
                               error);
    MD_TRY(need_line(r, error));
    return md_words_locate(&r->line,
                           count   ? parse_count(r, error)
                           : units ? md_lammps_find_units(line->word[0], &r->atoms.units, error)
                                   : md_words_numbers(line, 0, 1, &(double){0}, error),
                           error);
}

static md_status next_frame(void *file, bool *found, md_error *error) {
    reader *r = file;
    r->count = ABSENT;
    r->has_box = false;
    MD_TRY(md_words_next_filled(&r->line, "#", error));
    *found = !md_words_ended(&r->line);
    if (!*found)
        return MD_OK;
    while (!md_words_match(&r->line, 0, "ITEM: ATOMS")) {
        MD_TRY(read_item(r, error));
        MD_TRY(need_line(r, error));
    }
    MD_TRY(md_words_locate(&r->line, parse_columns(r, error), error));
    for (r->atoms.count = 0; (int64_t)r->atoms.count < r->count;) {
        MD_TRY(need_line(r, error));
        MD_TRY(md_words_locate(&r->line, parse_atom(r, error), error));
    }
    r->frames++;
    return MD_OK;
}

static md_status convert_frame(void *file, md_reading *reading, md_error *error) {
    reader *r = file;
    md_lammps_atoms_sort(&r->atoms);
    return md_lammps_atoms_convert(&r->atoms, reading, error);
}

md_status md_lammps_dump_read(md_reading *reading, md_error *error) {
    reader r = {.reading = reading, .atoms.units = md_lammps_metal};
    md_status status = md_words_open(&r.line, reading->settings->structure.file, error);
    if (status == MD_OK)
        status =
            md_reading_find_frame(reading, (md_frame_reader){next_frame, convert_frame}, &r, error);
    md_words_close(&r.line);
    free(r.atoms.atom);
    return status;
}
