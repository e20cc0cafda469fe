/* Reads the parameter files of LAMMPS's interlayer pair styles. An entry is two element symbols,
 * the force's columns, a scale S that takes its energies to meV, and the cutoff of the normal. */
#include "forces/interlayer.h"

#include "base/checksum.h"
#include "base/lines.h"
#include "base/memory.h"
#include "forces/file_kind.h"
#include "forces/unit_tag.h"
#include "model/elements.h"

#include <string.h>

enum { OTHER_WORDS = 4, MOST_WORDS = MD_MAX_INTERLAYER_PARAMETERS + OTHER_WORDS };

/* No number of a file is larger, and none that divides is smaller than its inverse. */
static const double LARGEST = 1e9;

typedef struct {
    md_interlayer *interlayer;
    const md_elements *elements;
    unsigned wanted;
    int line;      /* that a refusal is about */
    double per_ev; /* the file's energy units in one eV */
} parser;

static md_status parse_value(const char *word, const char *name, double least, double most,
                             double *value, md_error *error) {
    if (md_parse_number(word, value, error) != MD_OK) {
        md_error_prefix(error, "%s", name);
        return MD_BAD_INPUT;
    }
    if (!(*value >= least && *value <= most))
        return MD_REFUSE(error, "%s must be from %g to %g, not %g", name, least, most, *value);
    return MD_OK;
}

static md_status parse_numbers(const parser *p, char *const *words, md_interlayer_entry *entry,
                               md_error *error) {
    const md_interlayer_force *force = p->interlayer->force;
    double scale = 0;
    MD_TRY(parse_value(words[force->column_count], "S", 0, LARGEST, &scale, error));
    for (int k = 0; k < force->column_count; k++) {
        const md_interlayer_column *column = &force->column[k];
        MD_TRY(parse_value(words[k], column->name, column->is_energy ? -LARGEST : 1 / LARGEST,
                           LARGEST, &entry->parameter[k], error));
        entry->parameter[k] *= column->is_energy ? scale / 1000 / p->per_ev : 1;
    }
    return parse_value(words[force->column_count + 1], "rcut", 0, MD_MAX_NORMAL_CUTOFF,
                       &entry->normal_cutoff, error);
}

/* Entries for other elements are passed over. */
static md_status take_entry(parser *p, char *const *words, md_error *error) {
    md_interlayer_entry entry = {{md_element_find(words[0]), md_element_find(words[1])}, {0}, 0};
    int a = md_elements_find(p->elements, entry.atomic_number[0]),
        b = md_elements_find(p->elements, entry.atomic_number[1]);
    if (a < 0 || b < 0 || !(p->wanted >> a & p->wanted >> b & 1))
        return MD_OK;
    if (p->interlayer->entry[a][b].atomic_number[0] != 0)
        return MD_REFUSE(error, "a second entry for %s %s", words[0], words[1]);
    MD_TRY(parse_numbers(p, words + 2, &entry, error));
    p->interlayer->entry[a][b] = entry;
    p->interlayer->species |= 1U << a | 1U << b;
    return MD_OK;
}

/* An entry may run over several lines, but ends with one. */
static md_status parse_lines(parser *p, char *text, md_error *error) {
    char *words[MOST_WORDS] = {0};
    int count = 0, needed = p->interlayer->force->column_count + OTHER_WORDS, line_number = 0;
    for (char *line = NULL; count <= needed && (line = strsep(&text, "\n"));) {
        line_number++;
        p->line = count == 0 ? line_number : p->line;
        MD_TRY(md_check_utf8(line, error));
        line[strcspn(line, "#")] = '\0';
        for (char *word = NULL; (word = md_next_word(&line)); count++)
            if (count < needed)
                words[count] = word;
        if (count == needed) {
            count = 0;
            MD_TRY(take_entry(p, words, error));
        }
    }
    if (count > 0)
        return MD_REFUSE(error, "an entry is 2 elements and %d numbers, and this has too %s",
                         needed - 2, count < needed || line_number > p->line ? "few" : "many");
    return MD_OK;
}

/* Says where the file was refused, and what it seems to be for. */
static void explain(parser *p, const char *source, md_error *error) {
    const md_interlayer *interlayer = p->interlayer;
    int line = 0;
    const md_file_format *format = md_potential_file_format(interlayer->text, &line);
    bool is_other = format && strcmp(format->title, interlayer->force->title) != 0;
    if (is_other)
        md_potential_file_refuse_key(format, error);
    md_error_prefix(error, "%s:%d", source, is_other ? line : p->line);
    const char *kind = format ? NULL : md_potential_file_kind(source, interlayer->text);
    if (kind)
        md_error_prefix(error, "the file looks like %s, and this key takes only those for %s", kind,
                        interlayer->force->lammps_style);
}

static md_status parse(parser *p, const char *source, md_error *error) {
    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", p->interlayer->text));
    md_status status = md_unit_tag_read(copy, &p->per_ev, &p->line, error);
    if (status == MD_OK)
        status = parse_lines(p, copy, error);
    free(copy);
    if (status != MD_OK)
        explain(p, source, error);
    return status;
}

static md_status check_elements(const parser *p, const char *source, unsigned optional,
                                md_error *error) {
    const md_interlayer *interlayer = p->interlayer;
    const int *number = p->elements->number;
    unsigned lacking = p->wanted & ~interlayer->species & (interlayer->species ? ~optional : ~0U);
    if (lacking)
        return MD_REFUSE(error, "%s has no %s parameters for %s, an element of the structure",
                         source, interlayer->force->title,
                         md_element_symbol(number[__builtin_ctz(lacking)]));
    for (int a = 0; a < p->elements->count; a++)
        for (int b = 0; b < p->elements->count; b++)
            if (md_interlayer_sees(interlayer, a) && md_interlayer_sees(interlayer, b) &&
                interlayer->entry[a][b].atomic_number[0] == 0)
                return MD_REFUSE(error, "%s has no entry for %s %s", source,
                                 md_element_symbol(number[a]), md_element_symbol(number[b]));
    return MD_OK;
}

static void summarize(md_interlayer *interlayer, int species_count) {
    interlayer->cutoffs.longest = interlayer->cutoff;
    for (int a = 0; a < species_count; a++)
        for (int b = 0; b < species_count; b++) {
            const md_interlayer_entry *entry = &interlayer->entry[a][b];
            double *cutoff = interlayer->cutoffs.cutoff[a][b];
            cutoff[false] = entry->atomic_number[0] != 0 ? interlayer->cutoff : 0;
            cutoff[true] = entry->normal_cutoff;
            interlayer->normal_cutoff = fmax(interlayer->normal_cutoff, entry->normal_cutoff);
            uint32_t sum = md_checksum(interlayer->checksum, entry->parameter,
                                       (size_t)interlayer->force->column_count * sizeof(double));
            interlayer->checksum = md_checksum(sum, &entry->normal_cutoff, sizeof(double));
        }
}

md_status md_interlayer_load(md_interlayer *interlayer, const md_interlayer_settings *keys,
                             const md_elements *elements, unsigned wanted, unsigned optional,
                             md_error *error) {
    *interlayer = (md_interlayer){.force = md_interlayer_forces[keys->force],
                                  .every = (int)keys->every,
                                  .cutoff = keys->cutoff};
    MD_TRY(MD_ALLOCATE(interlayer->entry, MD_MAX_ELEMENTS, error));
    const char *source = keys->source[keys->force];
    const char *builtin = md_named_text_find(interlayer->force->builtin, source);
    MD_TRY(builtin ? md_string_set(&interlayer->text, error, "%s", builtin)
                   : md_lines_read_all(source, &interlayer->text, error));
    parser p = {.interlayer = interlayer, .elements = elements, .wanted = wanted};
    MD_TRY(parse(&p, source, error));
    MD_TRY(check_elements(&p, source, optional, error));
    summarize(interlayer, elements->count);
    return MD_OK;
}

void md_interlayer_destroy(md_interlayer *interlayer) {
    free(interlayer->entry);
    free(interlayer->text);
    *interlayer = (md_interlayer){0};
}
