#include "formats/lammps_data.h"

#include "base/lines.h"
#include "base/memory.h"
#include "model/elements.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_WORDS = 16, LABEL_LENGTH = 32 };

typedef struct {
    int64_t id, line, molecule;
    int type; /* from 0 */
    bool has_velocity;
    double position[3], velocity[3];
} row;

typedef struct reader reader;
typedef md_status line_parser(reader *r, md_error *error);

struct reader {
    md_lines lines;
    char *words[MOST_WORDS], *comment; /* of the current line */
    int word_count;
    line_parser *section; /* NULL in a section that is skipped */
    char style[LABEL_LENGTH];

    int64_t atoms, types;
    md_cell cell;
    double mass[MD_MAX_TYPES]; /* 0 if not given */
    char label[MD_MAX_TYPES][LABEL_LENGTH];
    row *rows;
    size_t row_count, row_capacity, velocity_count;
};

static md_status parse_numbers(const reader *r, int first, int count, double *numbers,
                               md_error *error) {
    if (first + count > r->word_count)
        return MD_REFUSE(error, "the line has too few numbers");
    for (int k = 0; k < count; k++)
        MD_TRY(md_parse_number(r->words[first + k], &numbers[k], error));
    return MD_OK;
}

static md_status parse_whole(const reader *r, int word, const char *what, double least, double most,
                             int64_t *whole, md_error *error) {
    double number = 0;
    MD_TRY(parse_numbers(r, word, 1, &number, error));
    if (!(number >= least && number <= most) || number != floor(number))
        return MD_REFUSE(error, "%s must be a whole number from %.0f to a limit of %.0f, not %s",
                         what, least, most, r->words[word]);
    *whole = (int64_t)number;
    return MD_OK;
}

/* A type is given by its number or by its label. */
static md_status parse_type(const reader *r, int word, int *type, md_error *error) {
    for (*type = 0; *type < r->types; ++*type)
        if (!isdigit((unsigned char)*r->words[word]) &&
            strcmp(r->label[*type], r->words[word]) == 0)
            return MD_OK;
    int64_t number = 0;
    MD_TRY(parse_whole(r, word, "the atom type", 1, (double)r->types, &number, error));
    *type = (int)number - 1;
    return MD_OK;
}

static bool has_word(const reader *r, int k, const char *word) {
    return k < r->word_count && strcmp(r->words[k], word) == 0;
}

/* The box's origin is left out: moving it changes nothing. */
static md_status parse_header(reader *r, md_error *error) {
    static const char *const LOWS[] = {"xlo", "ylo", "zlo"}, *const VECTORS[] = {"avec", "bvec",
                                                                                 "cvec"};
    double numbers[3] = {0}, (*vector)[3] = r->cell.vector;
    if (has_word(r, 1, "atoms")) {
        MD_TRY(parse_whole(r, 0, "the number of atoms", 1, MD_MAX_ATOMS, &r->atoms, error));
        return md_system_check_count(r->atoms, error);
    }
    if (has_word(r, 1, "atom") && has_word(r, 2, "types"))
        return parse_whole(r, 0, "the number of types", 1, MD_MAX_TYPES, &r->types, error);
    for (int k = 0; k < 3; k++) {
        if (has_word(r, 3, VECTORS[k]))
            return parse_numbers(r, 0, 3, vector[k], error);
        if (has_word(r, 2, LOWS[k])) {
            MD_TRY(parse_numbers(r, 0, 2, numbers, error));
            vector[k][k] = numbers[1] - numbers[0];
        }
    }
    if (has_word(r, 3, "xy")) {
        MD_TRY(parse_numbers(r, 0, 3, numbers, error));
        vector[1][0] = numbers[0];
        vector[2][0] = numbers[1];
        vector[2][1] = numbers[2];
    }
    return MD_OK;
}

static md_status parse_label(reader *r, md_error *error) {
    int type = 0;
    MD_TRY(parse_type(r, 0, &type, error));
    snprintf(r->label[type], LABEL_LENGTH, "%s", r->word_count > 1 ? r->words[1] : "");
    return MD_OK;
}

static md_status parse_mass(reader *r, md_error *error) {
    int type = 0;
    MD_TRY(parse_type(r, 0, &type, error));
    MD_TRY(parse_numbers(r, 1, 1, &r->mass[type], error));
    if (!(r->mass[type] > 0))
        return MD_REFUSE(error, "a mass must be positive");
    if (!r->label[type][0])
        snprintf(r->label[type], LABEL_LENGTH, "%s", r->comment);
    return MD_OK;
}

typedef struct {
    const char *name;
    int type,
        x; /* columns; a molecule id precedes a type in column 2, and image flags may follow z */
} atom_style;

/* If the file does not name the style, the number of columns decides. A charge is told from a type
 * by its decimal point. */
static md_status find_style(const reader *r, atom_style *style, md_error *error) {
    static const atom_style STYLES[] = {{"atomic", 1, 2},    {"charge", 1, 3}, {"full", 2, 4},
                                        {"molecular", 2, 3}, {"bond", 2, 3},   {"angle", 2, 3}};
    for (int k = 0; k < MD_COUNT_OF(STYLES); k++) {
        *style = STYLES[k];
        bool fits = r->word_count == style->x + 3 || r->word_count == style->x + 6;
        if (strcmp(r->style, style->name) == 0)
            return fits ? MD_OK
                        : MD_REFUSE(error, "style %s has %d or %d columns, and this line has %d",
                                    style->name, style->x + 3, style->x + 6, r->word_count);
        if (!r->style[0] && fits &&
            (style->x != 3 || (style->type == 1 && strchr(r->words[2], '.'))))
            return MD_OK;
    }
    return MD_REFUSE(error, "the atom style is unknown: name it as in 'Atoms # atomic'. It may be "
                            "atomic, charge, full, molecular, bond or angle");
}

static md_status parse_atom(reader *r, md_error *error) {
    atom_style style;
    row atom = {.line = r->lines.number};
    MD_TRY(find_style(r, &style, error));
    MD_TRY(parse_whole(r, 0, "an id", 0, 0x1p53, &atom.id, error));
    if (style.type == 2)
        MD_TRY(parse_whole(r, 1, "a molecule id", -INT32_MAX, INT32_MAX, &atom.molecule, error));
    MD_TRY(parse_type(r, style.type, &atom.type, error));
    MD_TRY(parse_numbers(r, style.x, 3, atom.position, error));
    for (int k = 0; style.x + 3 + k < r->word_count; k++) {
        int64_t image = 0;
        MD_TRY(parse_whole(r, style.x + 3 + k, "an image flag", -1e9, 1e9, &image, error));
        for (int c = 0; c < 3; c++)
            atom.position[c] += (double)image * r->cell.vector[k][c];
    }
    if ((int64_t)r->row_count == r->atoms)
        return MD_REFUSE(error, "the file announces %" PRId64 " atoms, and has more", r->atoms);
    MD_TRY(MD_RESERVE(r->rows, r->row_capacity, r->row_count + 1, error));
    r->rows[r->row_count++] = atom;
    return MD_OK;
}

static int by_id(const void *a, const void *b) {
    int64_t x = ((const row *)a)->id, y = ((const row *)b)->id;
    return (x > y) - (x < y);
}

static md_status parse_velocity(reader *r, md_error *error) {
    row key = {0};
    MD_TRY(parse_whole(r, 0, "an id", 0, 0x1p53, &key.id, error));
    row *atom = r->rows ? bsearch(&key, r->rows, r->row_count, sizeof key, by_id) : NULL;
    if (!atom || atom->has_velocity)
        return MD_REFUSE(error, "id %" PRId64 " %s", key.id,
                         atom ? "has a velocity already" : "is not among the Atoms before it");
    MD_TRY(parse_numbers(r, 1, 3, atom->velocity, error));
    for (int c = 0; c < 3; c++)
        atom->velocity[c] /= MD_FS_PER_PS;
    atom->has_velocity = true;
    r->velocity_count++;
    return MD_OK;
}

static void end_section(reader *r) {
    if (r->section == parse_atom && r->rows)
        qsort(r->rows, r->row_count, sizeof *r->rows, by_id);
}

static void begin_section(reader *r) {
    end_section(r);
    r->section = has_word(r, 0, "Atoms")                              ? parse_atom
                 : has_word(r, 0, "Velocities")                       ? parse_velocity
                 : has_word(r, 0, "Masses")                           ? parse_mass
                 : has_word(r, 0, "Atom") && has_word(r, 2, "Labels") ? parse_label
                                                                      : NULL;
    if (r->section == parse_atom)
        snprintf(r->style, sizeof r->style, "%.*s", (int)strcspn(r->comment, "/"), r->comment);
}

/* A line with no digit in it is the title of a section. */
static md_status parse_line(reader *r, md_error *error) {
    char *comment = r->lines.line, *text = strsep(&comment, "#");
    bool is_title = !strpbrk(text, "0123456789");
    r->comment = comment ? md_next_word(&comment) : NULL;
    r->comment = r->comment ? r->comment : "";
    r->word_count = 0;
    for (char *word = NULL; r->word_count < MOST_WORDS && (word = md_next_word(&text));)
        r->words[r->word_count++] = word;
    if (r->word_count > 0 && is_title)
        begin_section(r);
    return r->word_count > 0 && !is_title && r->section ? r->section(r, error) : MD_OK;
}

static md_status parse_file(reader *r, md_error *error) {
    MD_TRY(md_lines_next(&r->lines, error)); /* the title */
    for (;;) {
        MD_TRY(md_lines_next(&r->lines, error));
        if (!r->lines.line)
            break;
        md_status status = parse_line(r, error);
        if (status != MD_OK) {
            md_error_prefix(error, "%s:%" PRId64, r->lines.path, r->lines.number);
            return status;
        }
    }
    end_section(r);
    if (r->row_count == 0 || (int64_t)r->row_count != r->atoms ||
        (r->velocity_count > 0 && r->velocity_count != r->row_count))
        return MD_REFUSE(
            error, "%s announces %" PRId64 " atoms, and has %zu in Atoms and %zu in Velocities",
            r->lines.path, r->atoms, r->row_count, r->velocity_count);
    return MD_OK;
}

/* A label counts only if the mass could be one of its isotopes: VMD calls carbon CA. */
static md_status element_of(const reader *r, int type, int *number, md_error *error) {
    double mass = r->mass[type];
    *number = md_element_find(r->label[type]);
    if (mass > 0 && !(*number && fabs(mass / md_element_mass(*number) - 1) < 0.25))
        *number = md_element_with_mass(mass);
    return *number ? MD_OK
                   : MD_REFUSE(error,
                               "the file does not show the element of type %d: name each type's, "
                               "as in structure.elements = [\"C\"];",
                               type + 1);
}

static md_status take_atom(const reader *r, md_type_elements *elements, int i, md_system *system,
                           md_error *error) {
    const row *atom = &r->rows[i];
    int *number = &elements->number[atom->type];
    if (i > 0 && atom->id == atom[-1].id)
        return MD_REFUSE(error, "two atoms have the id %" PRId64, atom->id);
    if (*number == 0)
        MD_TRY(element_of(r, atom->type, number, error));
    if (atom->molecule != 0) /* a file with only zeros gives no layers */
        MD_TRY(md_system_set_layer(system, i, (double)atom->molecule, error));
    const double *mass = r->mass[atom->type] > 0 ? &r->mass[atom->type] : NULL;
    return md_system_set_atom(system, i, *number, mass, atom->position, atom->velocity, error);
}

static md_status make_system(const reader *r, md_type_elements elements, md_system *system,
                             int64_t **lines, md_error *error) {
    if (elements.count > 0 && elements.count != r->types)
        return MD_REFUSE(error, "%s has %" PRId64 " atom types, and structure.elements names %d",
                         r->lines.path, r->types, elements.count);
    MD_TRY(md_system_create(system, r->atoms, error));
    MD_TRY(MD_ALLOCATE(*lines, r->atoms, error));
    system->cell = r->cell;
    for (int i = 0; i < system->count; i++) {
        (*lines)[i] = r->rows[i].line;
        md_status status = take_atom(r, &elements, i, system, error);
        if (status != MD_OK) {
            md_error_prefix(error, "%s:%" PRId64, r->lines.path, r->rows[i].line);
            return status;
        }
    }
    return MD_OK;
}

static md_status mark_groups(const reader *r, const md_settings *settings, md_system *system,
                             md_error *error) {
    for (int g = 0; g < settings->group_count; g++) {
        const md_group_settings *group = &settings->groups[g];
        if (group->column && (strcmp(group->column, "type") != 0 || group->column_index > 0))
            return MD_REFUSE(
                error,
                "the group \"%s\" needs the column \"%s\", and LAMMPS data has only \"type\"",
                group->name, group->column);
        for (int i = 0; group->column && i < system->count; i++)
            if (r->rows[i].type + 1 == group->value)
                system->groups[i] |= 1U << g;
    }
    return MD_OK;
}

md_status md_lammps_read(const char *path, const md_settings *settings, md_system *system,
                         int64_t **lines, md_error *error) {
    reader r = {.section = parse_header, .cell.periodic = {true, true, true}};
    *system = (md_system){0};
    md_status status = md_lines_open(&r.lines, path, error);
    if (status == MD_OK)
        status = parse_file(&r, error);
    if (status == MD_OK)
        status = make_system(&r, settings->structure.elements, system, lines, error);
    if (status == MD_OK)
        status = mark_groups(&r, settings, system, error);
    md_lines_close(&r.lines);
    free(r.rows);
    return status;
}
