#include "forces/tersoff/file.h"

#include "base/lines.h"
#include "base/memory.h"
#include "forces/file_kind.h"
#include "forces/tersoff/labels.h"
#include "forces/unit_tag.h"
#include "model/elements.h"

#include <math.h>
#include <string.h>

enum { NUMBERS = sizeof(md_tersoff_entry) / sizeof(double), WORDS = 3 + NUMBERS };

static const char *const PARAMETERS[NUMBERS] = {"m",         "gamma", "lambda3", "c",       "d",
                                                "costheta0", "n",     "beta",    "lambda2", "B",
                                                "R",         "D",     "lambda1", "A"};

typedef struct {
    const char *names[3];
    md_tersoff_entry numbers;
    int line;
} file_entry;

typedef struct {
    md_tersoff *potential;
    int line;      /* that a refusal is about */
    double per_ev; /* the file's energy units in one eV */
    file_entry *entries;
    size_t count, capacity;
    md_tersoff_labels labels;
    bool seen[MD_MAX_ELEMENTS * MD_MAX_ELEMENTS * MD_MAX_ELEMENTS];
} parser;

static md_status parse_entry(char *const words[NUMBERS], md_tersoff_entry *entry, md_error *error) {
    double numbers[NUMBERS];
    for (int k = 0; k < NUMBERS; k++) {
        bool may_be_negative =
            strcmp(PARAMETERS[k], "lambda3") == 0 || strcmp(PARAMETERS[k], "costheta0") == 0;
        if (md_parse_number(words[k], &numbers[k], error) != MD_OK) {
            md_error_prefix(error, "%s", PARAMETERS[k]);
            return MD_BAD_INPUT;
        }
        if (!isfinite(numbers[k]) || (numbers[k] < 0 && !may_be_negative))
            return MD_REFUSE(error, "%s must be finite%s, not %g", PARAMETERS[k],
                             may_be_negative ? "" : " and at least 0", numbers[k]);
    }
    memcpy(entry, numbers, sizeof numbers);
    return MD_OK;
}

/* Files put zeros in parameters that have no effect. Those that divide are replaced here. */
static md_status check_entry(md_tersoff_entry *entry, bool is_pair, md_error *error) {
    if (entry->m != 1 && entry->m != 3)
        return MD_REFUSE(error, "m must be 1 or 3, not %g", entry->m);
    if (entry->D > entry->R)
        return MD_REFUSE(error, "D must not exceed R: the cutoff runs from R - D to R + D");
    if (entry->R + entry->D > MD_MAX_CUTOFF)
        return MD_REFUSE(error, "R + D is over the limit of %g angstrom", MD_MAX_CUTOFF);
    if (entry->d == 0 && entry->c != 0 && entry->gamma != 0)
        return MD_REFUSE(error, "d must not be 0: the angular term divides by it");
    if (is_pair && entry->n == 0 && entry->B != 0)
        return MD_REFUSE(error, "n must not be 0: the bond order divides by it");
    entry->d = entry->d == 0 ? 1 : entry->d;
    entry->n = entry->n == 0 ? 1 : entry->n;
    return MD_OK;
}

static md_status add_entry(parser *p, char *const words[WORDS], md_error *error) {
    MD_TRY(MD_RESERVE(p->entries, p->capacity, p->count + 1, error));
    file_entry *entry = &p->entries[p->count++];
    *entry = (file_entry){{words[0], words[1], words[2]}, .line = p->line};
    for (int k = 0; k < 3; k++)
        md_tersoff_labels_note(&p->labels, words[k]);
    return parse_entry(words + 3, &entry->numbers, error);
}

/* An entry may run over several lines, but ends with one. */
static md_status parse_lines(parser *p, char *text, md_error *error) {
    char *words[WORDS];
    int count = 0;
    for (char *line = NULL; count <= WORDS && (line = strsep(&text, "\n")) && (text || *line);) {
        p->line++;
        MD_TRY(md_check_utf8(line, error));
        line[strcspn(line, "#")] = '\0';
        for (char *word = NULL; (word = md_next_word(&line)); count++)
            if (count < WORDS)
                words[count] = word;
        if (count == WORDS) {
            count = 0;
            MD_TRY(add_entry(p, words, error));
        }
    }
    if (count > 0)
        return MD_REFUSE(error, "an entry is 3 elements and %d numbers, and this has %d words",
                         NUMBERS, count);
    return MD_OK;
}

static md_status take_entry(parser *p, const file_entry *from, md_error *error) {
    md_tersoff *potential = p->potential;
    int species[3], index = 0;
    bool wanted = true;
    for (int k = 0; k < 3; k++) {
        species[k] = md_tersoff_labels_species(&p->labels, from->names[k]);
        wanted &= species[k] >= 0;
        potential->species |= species[k] >= 0 ? 1U << species[k] : 0;
        index = index * potential->elements.count + species[k];
    }
    if (!wanted)
        return MD_OK;
    p->line = from->line;
    if (p->seen[index])
        return MD_REFUSE(error, "a second entry for %s %s %s", from->names[0], from->names[1],
                         from->names[2]);
    md_tersoff_entry entry = from->numbers;
    MD_TRY(check_entry(&entry, species[1] == species[2], error));
    entry.A /= p->per_ev;
    entry.B /= p->per_ev;
    p->seen[index] = true;
    potential->entries[index] = entry;
    potential->cutoff = fmax(potential->cutoff, entry.R + entry.D);
    return MD_OK;
}

/* An entry for a triple with a species that the file lacks. It has no energy, and adds nothing to
 * zeta. Its bond i-k keeps the switching region of that pair, as the unrolled path requires. */
static md_tersoff_entry empty_entry(const md_tersoff *potential, int i, int k) {
    md_tersoff_entry entry = {.m = 1, .d = 1, .n = 1};
    if (md_tersoff_has(potential, i) && md_tersoff_has(potential, k)) {
        entry.R = md_tersoff_at(potential, i, k, k)->R;
        entry.D = md_tersoff_at(potential, i, k, k)->D;
    }
    return entry;
}

static md_status complete(const parser *p, const char *source, unsigned optional, md_error *error) {
    md_tersoff *potential = p->potential;
    const md_elements *elements = &potential->elements;
    int n = elements->count;
    for (int s = 0; s < n; s++)
        if (!md_tersoff_has(potential, s) && !(optional >> s & 1))
            return MD_REFUSE(
                error,
                "%s has no parameters for %s, an element of the structure, and no "
                "term of potential.pairs names it%s%s",
                source, md_element_symbol(elements->number[s]),
                *p->labels.others
                    ? ". These names in the file are no chemical symbols, with or without a label: "
                    : "",
                p->labels.others);
    for (int index = 0; index < n * n * n; index++) {
        int i = index / n / n, j = index / n % n, k = index % n;
        if (!md_tersoff_has(potential, i) || !md_tersoff_has(potential, j) ||
            !md_tersoff_has(potential, k))
            potential->entries[index] = empty_entry(potential, i, k);
        else if (!p->seen[index])
            return MD_REFUSE(error, "%s has no entry for %s %s %s", source, p->labels.of[i].name,
                             p->labels.of[j].name, p->labels.of[k].name);
    }
    if (potential->species && potential->cutoff == 0)
        return MD_REFUSE(error, "%s has a cutoff of 0 for every entry", source);
    return MD_OK;
}

/* Says where the file was refused, and what it seems to be for. */
static md_status explain(const parser *p, const char *source, md_status status, md_error *error) {
    if (status == MD_OK)
        return MD_OK;
    int line = 0;
    const md_file_format *format = md_potential_file_format(p->potential->text, &line);
    if (format && strcmp(format->key, "tersoff") != 0) {
        status = md_potential_file_refuse_key(format, error);
        md_error_prefix(error, "%s:%d", source, line);
        return status;
    }
    const char *kind = md_potential_file_kind(source, p->potential->text);
    md_error cause = *error;
    md_error_set(error, "%s:%d: %s", source, p->line, cause.message);
    if (kind)
        md_error_prefix(
            error,
            "the file looks like %s, and potential.tersoff takes only those for LAMMPS's plain "
            "pair style tersoff",
            kind);
    return status;
}

/* The entries borrow their names from `copy`, the file's text, which is cut up. */
static md_status parse(parser *p, char *copy, const char *source, md_error *error) {
    MD_TRY(explain(p, source, parse_lines(p, copy, error), error));
    const char *ending = strrchr(source, '.');
    if (ending && strcmp(ending, ".gw") == 0)
        return explain(p, source,
                       MD_REFUSE(error, "the entries of a .gw file have the form of Tersoff's, but "
                                        "belong to another formula"),
                       error);
    MD_TRY(explain(p, source, md_unit_tag_read(p->potential->text, &p->per_ev, &p->line, error),
                   error));
    if (md_tersoff_labels_check(&p->labels, error) != MD_OK) {
        md_error_prefix(error, "%s", source);
        return MD_BAD_INPUT;
    }
    for (size_t k = 0; k < p->count; k++)
        MD_TRY(explain(p, source, take_entry(p, &p->entries[k], error), error));
    return MD_OK;
}

md_status md_tersoff_load_labelled(md_tersoff *potential, const char *source, const char *labels,
                                   const md_elements *elements, unsigned optional,
                                   md_error *error) {
    *potential = (md_tersoff){.elements = *elements};
    size_t n = (size_t)elements->count;
    MD_TRY(MD_ALLOCATE(potential->entries, n * n * n, error));
    const char *builtin = md_named_text_find(md_tersoff_builtin, source);
    MD_TRY(builtin ? md_string_set(&potential->text, error, "%s", builtin)
                   : md_lines_read_all(source, &potential->text, error));

    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", potential->text));
    parser p = {.potential = potential, .labels = {.elements = elements, .chosen = labels}};
    md_status status = parse(&p, copy, source, error);
    if (status == MD_OK)
        status = complete(&p, source, optional, error);
    free(p.entries);
    free(copy);
    return status;
}
