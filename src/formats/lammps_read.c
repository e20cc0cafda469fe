#include "formats/lammps_data.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "formats/lammps_header.h"
#include "model/elements.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { LABEL_LENGTH = 32 };

/* The columns of the Atoms section, from 0. Three image flags may follow the last. */
typedef struct {
    const char *name;
    int molecule; /* 0 if it has none */
    int type, x, columns;
} atom_style;

enum { ATOMIC, CHARGE, MOLECULAR, FULL };

static const atom_style STYLES[] = {
    [ATOMIC] = {"atomic", 0, 1, 2, 5},
    [CHARGE] = {"charge", 0, 1, 3, 6},
    [MOLECULAR] = {"molecular", 1, 2, 3, 6},
    [FULL] = {"full", 1, 2, 4, 7},
    {"bond", 1, 2, 3, 6},
    {"angle", 1, 2, 3, 6},
    {"template", 2, 1, 5, 8},
    {"dipole", 0, 1, 3, 9},
    {"spin", 0, 1, 2, 9},
};

typedef struct reader reader;
typedef md_status line_parser(reader *r, md_error *error);

struct reader {
    md_reading *reading;
    md_words line;
    line_parser *section;
    const atom_style *style; /* NULL until the file shows it */

    md_lammps_header header;
    double mass[MD_MAX_TYPES + 1]; /* by type, from 1; 0 if not given */
    char label[MD_MAX_TYPES + 1][LABEL_LENGTH];
    md_lammps_atoms atoms;
    bool *has_velocity;
    size_t velocity_count;
};

static md_status parse_header(reader *r, md_error *error) {
    return md_lammps_parse_header(&r->line, &r->header, r->reading, error);
}

/* A type is given by its number or by its label. */
static md_status parse_type(const reader *r, const md_words *line, int word, int *type,
                            md_error *error) {
    for (*type = 1; *type <= r->header.types; ++*type)
        if (!isdigit((unsigned char)*line->word[word]) &&
            strcmp(r->label[*type], line->word[word]) == 0)
            return MD_OK;
    if (r->header.types == 0)
        return MD_REFUSE(error, "the header has no line such as '1 atom types'");
    int64_t number = 0;
    MD_TRY(md_words_whole(line, word, "the atom type", 1, (double)r->header.types, &number, error));
    *type = (int)number;
    return MD_OK;
}

static md_status parse_label(reader *r, md_error *error) {
    int type = 0;
    MD_TRY(parse_type(r, &r->line, 0, &type, error));
    snprintf(r->label[type], LABEL_LENGTH, "%s", r->line.count > 1 ? r->line.word[1] : "");
    return MD_OK;
}

static md_status parse_mass(reader *r, md_error *error) {
    int type = 0;
    MD_TRY(parse_type(r, &r->line, 0, &type, error));
    MD_TRY(md_words_numbers(&r->line, 1, 1, &r->mass[type], error));
    if (!(r->mass[type] > 0))
        return MD_REFUSE(error, "a mass must be positive");
    if (r->line.count > 2)
        md_reading_leave_out(r->reading, "'%.30s' after a mass", r->line.word[2]);
    if (!r->label[type][0])
        snprintf(r->label[type], LABEL_LENGTH, "%.*s", (int)md_span_word(r->line.comment),
                 r->line.comment);
    return MD_OK;
}

static bool has_columns_of(const md_words *line, const atom_style *style) {
    return line->count == style->columns || line->count == style->columns + 3;
}

/* Six columns start with "id type charge" or with "id molecule type". This looks through the rest
 * of the section for a line that only one of the two fits. A decimal point marks a charge. */
static md_status tell_charge_from_molecule(reader *r, md_words *ahead, md_error *error) {
    bool same_types = true;
    for (int64_t passed = 1; passed < r->line.lines.number; passed++)
        MD_TRY(md_lines_next(&ahead->lines, error));
    for (int64_t seen = 0; seen<r->header.atoms; seen += ahead->count> 0) {
        MD_TRY(md_words_next(ahead, "#", error));
        if (md_words_ended(ahead))
            break;
        if (!has_columns_of(ahead, &STYLES[CHARGE]))
            continue;
        int second = 0, third = 0;
        bool charge = parse_type(r, ahead, 1, &second, error) == MD_OK;
        bool molecular =
            !strchr(ahead->word[2], '.') && parse_type(r, ahead, 2, &third, error) == MD_OK;
        r->style = &STYLES[molecular ? MOLECULAR : CHARGE];
        if (!charge || !molecular)
            return MD_OK;
        same_types &= second == third;
    }
    return same_types || r->header.has_bonds
               ? MD_OK
               : MD_REFUSE(error, "the atom style is unknown, since the columns fit two: write "
                                  "'Atoms # charge' or 'Atoms # molecular'");
}

/* If the file does not name the style, the columns decide. */
static md_status guess_style(reader *r, md_error *error) {
    for (int k = FULL; k >= ATOMIC; k--)
        r->style = has_columns_of(&r->line, &STYLES[k]) ? &STYLES[k] : r->style;
    if (!r->style)
        return MD_REFUSE(error, "the atom style is unknown: name it as in 'Atoms # atomic'");
    if (r->style != &STYLES[CHARGE])
        return MD_OK;
    md_words ahead;
    md_status status = md_words_open(&ahead, r->line.lines.path, error);
    if (status == MD_OK)
        status = tell_charge_from_molecule(r, &ahead, error);
    md_words_close(&ahead);
    return status;
}

/* The style may have an accelerator's suffix, as in atomic/kk. */
static md_status find_named_style(reader *r, md_error *error) {
    char name[LABEL_LENGTH];
    snprintf(name, sizeof name, "%.*s", (int)md_span_word(r->line.comment), r->line.comment);
    size_t length = strcspn(name, "/");
    r->style = NULL;
    for (int k = 0; k < MD_COUNT_OF(STYLES); k++)
        if (strncasecmp(name, STYLES[k].name, length) == 0 && !STYLES[k].name[length])
            r->style = &STYLES[k];
    return r->style || length == 0
               ? MD_OK
               : MD_REFUSE(error,
                           "md-run does not read the atom style '%s'. It reads atomic, charge, "
                           "full, molecular, bond, angle, template, dipole and spin",
                           name);
}

static md_status parse_atom(reader *r, md_error *error) {
    const md_words *line = &r->line;
    if (!r->style)
        MD_TRY(guess_style(r, error));
    const atom_style *style = r->style;
    if (!has_columns_of(line, style))
        return MD_REFUSE(error, "style %s has %d or %d columns, and this line has %d", style->name,
                         style->columns, style->columns + 3, line->count);
    md_lammps_atom atom = {.line = line->lines.number};
    MD_TRY(md_words_whole(line, 0, "an id", 0, 0x1p53, &atom.id, error));
    if (style->molecule)
        MD_TRY(md_words_whole(line, style->molecule, "a molecule id", -INT32_MAX, INT32_MAX,
                              &atom.molecule, error));
    MD_TRY(parse_type(r, line, style->type, &atom.type, error));
    MD_TRY(md_words_numbers(line, style->x, 3, atom.position, error));
    for (int k = 0; style->columns + k < line->count; k++) {
        int64_t image = 0;
        MD_TRY(md_words_whole(line, style->columns + k, "an image flag", -1e9, 1e9, &image, error));
        for (int c = 0; c < 3; c++)
            atom.position[c] += (double)image * r->header.vector[k][c];
    }
    if ((int64_t)r->atoms.count == r->header.atoms)
        return MD_REFUSE(error, "the file announces %" PRId64 " atoms, and has more",
                         r->header.atoms);
    return md_lammps_atoms_add(&r->atoms, &atom, error);
}

static int compare_id(const void *id, const void *atom) {
    int64_t x = *(const int64_t *)id, y = ((const md_lammps_atom *)atom)->id;
    return (x > y) - (x < y);
}

static md_status parse_velocity(reader *r, md_error *error) {
    int64_t id = 0;
    MD_TRY(md_words_whole(&r->line, 0, "an id", 0, 0x1p53, &id, error));
    md_lammps_atom *first = r->atoms.atom;
    md_lammps_atom *atom =
        first ? bsearch(&id, first, r->atoms.count, sizeof *first, compare_id) : NULL;
    if (!r->has_velocity)
        MD_TRY(MD_ALLOCATE(r->has_velocity, r->header.atoms, error));
    if (!atom || r->has_velocity[atom - first])
        return MD_REFUSE(error, "id %" PRId64 " %s", id,
                         atom ? "has a velocity already" : "is not among the Atoms before it");
    if (r->line.count > 4)
        md_reading_leave_out(r->reading, "the columns after vz in Velocities");
    r->has_velocity[atom - first] = true;
    r->velocity_count++;
    return md_words_numbers(&r->line, 1, 3, atom->velocity, error);
}

static md_status skip_line(reader *r, md_error *error) {
    return md_lammps_is_header_line(&r->line)
               ? MD_REFUSE(error, "the header line '%s' must stand before the first section",
                           md_words_quote(&r->line).text)
               : MD_OK;
}

/* The sections of LAMMPS, but for those of a force field's coefficients. md-run needs no topology,
 * since the positions decide the bonds. */
static const struct {
    const char *title;
    line_parser *parse;
} SECTIONS[] = {
    {"Atoms", parse_atom},
    {"Velocities", parse_velocity},
    {"Masses", parse_mass},
    {"Atom Type Labels", parse_label},
    {"Bonds", skip_line},
    {"Angles", skip_line},
    {"Dihedrals", skip_line},
    {"Impropers", skip_line},
    {"CMAP", skip_line},
    {"Bond Type Labels", skip_line},
    {"Angle Type Labels", skip_line},
    {"Dihedral Type Labels", skip_line},
    {"Improper Type Labels", skip_line},
};

static md_status refuse_section(const md_words *line, md_error *error) {
    md_quotation title = md_words_quote(line);
    for (int k = 0; k < MD_COUNT_OF(SECTIONS); k++)
        if (md_edit_distance(title.text, SECTIONS[k].title) <= (int)strlen(SECTIONS[k].title) / 3)
            return MD_REFUSE(error, "LAMMPS has no section '%s'; the nearest is '%s'", title.text,
                             SECTIONS[k].title);
    return MD_REFUSE(error,
                     "'%s' is not a section that md-run knows. Remove it with its lines, or start "
                     "it with # if it is a comment",
                     title.text);
}

static bool has_number(const md_words *line) {
    for (int k = 0; k < line->count; k++)
        if (strchr("+-.0123456789", *line->word[k]) && strpbrk(line->word[k], "0123456789"))
            return true;
    return false;
}

static void change_section(reader *r, line_parser *section) {
    if (r->section == parse_atom)
        md_lammps_atoms_sort(&r->atoms);
    r->section = section;
}

static md_status parse_line(reader *r, md_error *error) {
    const md_words *line = &r->line;
    if (r->section == parse_header || !has_number(line))
        MD_TRY(md_lammps_parse_units(line->comment, &r->header, r->reading, error));
    if (line->count == 0)
        return MD_OK;
    if (isdigit((unsigned char)*line->word[0]))
        return r->section(r, error);
    for (int k = 0; k < MD_COUNT_OF(SECTIONS); k++)
        if (md_words_match(line, 0, SECTIONS[k].title)) {
            change_section(r, SECTIONS[k].parse);
            return r->section == parse_atom ? find_named_style(r, error) : MD_OK;
        }
    if (md_words_match(line, 1, "Coeffs")) {
        change_section(r, skip_line);
        md_reading_leave_out(r->reading, "the section '%s'", md_words_quote(line).text);
        return MD_OK;
    }
    return has_number(line) ? r->section(r, error) : refuse_section(line, error);
}

static md_status parse_file(reader *r, md_error *error) {
    md_lines *lines = &r->line.lines;
    MD_TRY(md_lines_next(lines, error));
    if (lines->line)
        MD_TRY(md_locate_line(lines->path, 1,
                              md_lammps_parse_units(lines->line, &r->header, r->reading, error),
                              error));
    while (!md_words_ended(&r->line)) {
        MD_TRY(md_words_next(&r->line, "#", error));
        MD_TRY(md_words_locate(&r->line, parse_line(r, error), error));
    }
    change_section(r, NULL);
    size_t count = r->atoms.count;
    if (count == 0 || (int64_t)count != r->header.atoms ||
        (r->velocity_count > 0 && r->velocity_count != count))
        return MD_REFUSE(
            error, "%s announces %" PRId64 " atoms, and has %zu in Atoms and %zu in Velocities",
            lines->path, r->header.atoms, count, r->velocity_count);
    return MD_OK;
}

static md_status make_system(reader *r, md_error *error) {
    int named = r->reading->settings->structure.elements.count, labelled[MD_MAX_TYPES + 1] = {0};
    if (named > 0 && named != r->header.types)
        return MD_REFUSE(error, "%s has %" PRId64 " atom types, and structure.elements names %d",
                         r->line.lines.path, r->header.types, named);
    for (int type = 1; type <= r->header.types; type++)
        labelled[type] = md_element_find(r->label[type]);
    for (size_t i = 0; i < r->atoms.count; i++) {
        md_lammps_atom *atom = &r->atoms.atom[i];
        atom->mass = r->mass[atom->type];
        atom->labelled = labelled[atom->type];
        MD_TRY(md_reading_groups_of(r->reading, atom->type, &atom->groups, error));
    }
    r->atoms.units = r->header.units.name ? r->header.units : md_lammps_metal;
    memcpy(r->atoms.cell.vector, r->header.vector, sizeof r->header.vector);
    return md_lammps_atoms_convert(&r->atoms, r->reading, error);
}

md_status md_lammps_read(md_reading *reading, md_error *error) {
    reader r = {
        .reading = reading, .section = parse_header, .atoms.cell.periodic = {true, true, true}};
    md_status status = md_words_open(&r.line, reading->settings->structure.file, error);
    if (status == MD_OK)
        status = parse_file(&r, error);
    if (status == MD_OK)
        status = make_system(&r, error);
    md_words_close(&r.line);
    free(r.atoms.atom);
    free(r.has_velocity);
    return status;
}
