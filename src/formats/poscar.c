#include "formats/poscar.h"

#include "formats/words.h"
#include "model/elements.h"

#include <ctype.h>
#include <string.h>

static const char COMMENT_MARKS[] = "#!";

typedef struct {
    md_reading *reading;
    md_words line;
    double scale[3]; /* of the Cartesian components */
    md_cell cell;
    md_type_elements elements; /* as the file names them; 0 for a word that is no element */
    int types;
    int64_t count[MD_MAX_TYPES], atoms;
    bool selective, cartesian;
} reader;

static md_status next_line(reader *r, md_error *error) {
    return md_words_next(&r->line, COMMENT_MARKS, error);
}

static md_status need_line(reader *r, const char *what, md_error *error) {
    MD_TRY(md_words_next_filled(&r->line, COMMENT_MARKS, error));
    return r->line.count > 0
               ? MD_OK
               : MD_REFUSE(error, "%s ends before it has given %s", r->line.lines.path, what);
}

/* VASP reads only the first letter of a keyword. */
static bool starts_with(const reader *r, const char *letters) {
    return r->line.count > 0 && strchr(letters, tolower((unsigned char)*r->line.word[0]));
}

/* A symbol may have the suffix of its pseudopotential, as in C_s or C/8b3f, or a count, as in C8.
 */
static int element_in(const char *word) {
    char symbol[4];
    snprintf(symbol, sizeof symbol, "%.*s", (int)strcspn(word, "_/.0123456789"), word);
    return md_element_find(symbol);
}

static void take_names(reader *r) {
    r->elements.count = r->line.count;
    for (int k = 0; k < r->line.count && k < MD_MAX_TYPES; k++)
        r->elements.number[k] = element_in(r->line.word[k]);
}

static md_status parse_scale(reader *r, md_error *error) {
    double *scale = r->scale;
    int count = md_words_count_numbers(&r->line, 0);
    MD_TRY(md_words_numbers(&r->line, 0, count == 3 ? 3 : 1, scale, error));
    if (count == 1)
        scale[1] = scale[2] = scale[0];
    if (count == 1 ? scale[0] != 0 : count == 3 && scale[0] > 0 && scale[1] > 0 && scale[2] > 0)
        return MD_OK;
    return MD_REFUSE(error,
                     "the scale must be one or three positive factors, or a negative volume");
}

static md_status read_cell(reader *r, md_error *error) {
    MD_TRY(need_line(r, "the scale", error));
    MD_TRY(md_words_locate(&r->line, parse_scale(r, error), error));
    for (int k = 0; k < 3; k++) {
        MD_TRY(need_line(r, "the cell", error));
        MD_TRY(md_words_locate(&r->line, md_words_numbers(&r->line, 0, 3, r->cell.vector[k], error),
                               error));
    }
    double volume = md_cell_periodic_size(&r->cell);
    for (int c = 0; c < 3; c++) {
        r->scale[c] = r->scale[c] < 0 ? cbrt(-r->scale[c] / volume) : r->scale[c];
        for (int k = 0; k < 3; k++)
            r->cell.vector[k][c] *= r->scale[c];
    }
    return MD_OK;
}

static md_status parse_counts(reader *r, md_error *error) {
    r->types = md_words_count_numbers(&r->line, 0);
    if (r->types == 0)
        return MD_REFUSE(error, "'%s' must be the number of atoms of each species",
                         md_words_quote(&r->line).text);
    if (r->types > MD_MAX_TYPES)
        return MD_REFUSE(error, "%d species are over the limit of %d", r->types, MD_MAX_TYPES);
    for (int k = 0; k < r->types; k++) {
        MD_TRY(
            md_words_whole(&r->line, k, "a number of atoms", 0, MD_MAX_ATOMS, &r->count[k], error));
        r->atoms += r->count[k];
    }
    MD_TRY(md_reading_check_count(r->reading, r->atoms, error));
    return md_reading_create_system(r->reading, r->atoms, error);
}

/* VASP 4 has no line of names, and by custom the title is then just that. */
static md_status choose_elements(reader *r, bool has_names, md_error *error) {
    const md_type_elements *given = &r->reading->settings->structure.elements;
    if (given->count > 0)
        r->elements = *given;
    if (r->elements.count != r->types && (given->count > 0 || has_names))
        return MD_REFUSE(error, "the line counts %d species, and %s names %d", r->types,
                         given->count > 0 ? "structure.elements" : "the line before it",
                         r->elements.count);
    for (int k = 0; k < r->types; k++)
        if (r->elements.count != r->types || r->elements.number[k] == 0)
            MD_TRY(md_reading_element_of(r->reading, k + 1, &r->elements.number[k], error));
    return MD_OK;
}

static md_status read_species(reader *r, md_error *error) {
    MD_TRY(need_line(r, "the species", error));
    bool has_names = md_words_count_numbers(&r->line, 0) == 0;
    if (has_names) {
        take_names(r);
        MD_TRY(need_line(r, "the numbers of atoms", error));
    }
    MD_TRY(md_words_locate(&r->line, parse_counts(r, error), error));
    return md_words_locate(&r->line, choose_elements(r, has_names, error), error);
}

static md_status read_mode(reader *r, md_error *error) {
    MD_TRY(need_line(r, "the positions", error));
    r->selective = starts_with(r, "s");
    if (r->selective)
        MD_TRY(need_line(r, "the positions", error));
    r->cartesian = starts_with(r, "ck");
    if (r->cartesian || starts_with(r, "df"))
        return MD_OK;
    return md_words_locate(
        &r->line,
        MD_REFUSE(error, "'%s' must be Direct or Cartesian", md_words_quote(&r->line).text), error);
}

static md_status parse_flags(reader *r, uint32_t *groups, md_error *error) {
    static const char YES[] = "T true .T*", NO[] = "F false .F*";
    int moving = 0, fixed = 0;
    for (int k = 3; k < 6 && k < r->line.count; k++) {
        moving += md_word_is_among(r->line.word[k], YES);
        fixed += md_word_is_among(r->line.word[k], NO);
    }
    if (!r->selective) {
        if (fixed > 0 && moving + fixed == 3)
            md_reading_leave_out(r->reading, "the flags T and F without 'Selective dynamics'");
        if (md_words_count_numbers(&r->line, 3) >= 3)
            md_reading_leave_out(r->reading, "the numbers after the positions");
        return MD_OK;
    }
    if (moving + fixed < 3)
        return MD_REFUSE(error, "Selective dynamics needs three flags, T or F, after the position");
    if (moving > 0 && fixed > 0)
        return MD_REFUSE(error, "Selective dynamics fixes the atom along some axes only; md-run "
                                "fixes all or none");
    *groups |= fixed ? MD_FROZEN_BY_INPUT : 0;
    return MD_OK;
}

static md_status parse_atom(reader *r, int i, int type, md_error *error) {
    md_system *system = &r->reading->system;
    double given[3], position[3] = {0};
    MD_TRY(md_words_numbers(&r->line, 0, 3, given, error));
    for (int c = 0; c < 3; c++)
        for (int k = 0; k < 3; k++)
            position[c] +=
                given[k] * (r->cartesian ? (k == c) * r->scale[c] : r->cell.vector[k][c]);
    r->reading->lines[i] = r->line.lines.number;
    MD_TRY(parse_flags(r, &system->groups[i], error));
    MD_TRY(md_reading_groups_of(r->reading, type + 1, &system->groups[i], error));
    return md_system_set_atom(system, i, r->elements.number[type], NULL, position, (double[3]){0},
                              error);
}

static md_status read_atoms(reader *r, md_error *error) {
    for (int type = 0, i = 0; type < r->types; type++)
        for (int64_t k = 0; k < r->count[type]; k++) {
            MD_TRY(need_line(r, "every atom's position", error));
            MD_TRY(md_words_locate(&r->line, parse_atom(r, i++, type, error), error));
        }
    return MD_OK;
}

/* Cartesian velocities are in angstrom/fs, whatever the scale. */
static md_status parse_velocity(reader *r, int i, bool cartesian, md_error *error) {
    double velocity[3];
    MD_TRY(md_words_numbers(&r->line, 0, 3, velocity, error));
    if (md_words_count_numbers(&r->line, 3) > 0)
        return MD_REFUSE(error, "a velocity is three numbers, and the line has more");
    if (!cartesian && md_norm(velocity) != 0)
        return MD_REFUSE(error, "Direct velocities are per timestep, which the file does not give. "
                                "Make them Cartesian, in angstrom/fs, or remove them");
    md_scatter(r->reading->system.velocity, i, velocity);
    return md_system_check_motion((double[3]){0}, velocity, error);
}

/* The velocities follow a line that is empty or gives their mode. The state of VASP's own
 * integrator, which starts with one number, may come after them or in their place. */
static md_status read_velocities(reader *r, md_error *error) {
    enum { LATTICE_VELOCITY_LINES = 8 };
    MD_TRY(next_line(r, error));
    if (md_words_count_numbers(&r->line, 0) > 0)
        return md_words_locate(
            &r->line, MD_REFUSE(error, "the file has more positions than it counts atoms"), error);
    if (starts_with(r, "l")) {
        md_reading_leave_out(r->reading, "the lattice velocities");
        for (int k = 0; k < LATTICE_VELOCITY_LINES; k++)
            MD_TRY(next_line(r, error));
    }
    bool cartesian = true;
    while (!md_words_ended(&r->line) && (r->line.count == 0 || starts_with(r, "ckd"))) {
        cartesian &= !starts_with(r, "d");
        MD_TRY(next_line(r, error));
    }
    if (r->line.count == 0 || (r->line.count == 1 && md_words_count_numbers(&r->line, 0) == 1))
        return MD_OK;
    for (int i = 0; i < r->atoms; i++) {
        if (i > 0)
            MD_TRY(need_line(r, "every atom's velocity", error));
        MD_TRY(md_words_locate(&r->line, parse_velocity(r, i, cartesian, error), error));
    }
    return MD_OK;
}

static md_status read_file(reader *r, md_error *error) {
    MD_TRY(next_line(r, error));
    take_names(r);
    MD_TRY(read_cell(r, error));
    MD_TRY(read_species(r, error));
    r->reading->system.cell = r->cell;
    MD_TRY(read_mode(r, error));
    MD_TRY(read_atoms(r, error));
    return read_velocities(r, error);
}

md_status md_poscar_read(md_reading *reading, md_error *error) {
    reader r = {.reading = reading, .cell.periodic = {true, true, true}};
    md_status status = md_words_open(&r.line, reading->settings->structure.file, error);
    if (status == MD_OK)
        status = read_file(&r, error);
    md_words_close(&r.line);
    return status;
}
