#include "forces/tersoff/file.h"

#include "base/lines.h"
#include "base/memory.h"
#include "model/elements.h"

#include <math.h>
#include <string.h>

enum { NUMBERS = sizeof(md_tersoff_entry) / sizeof(double), WORDS = 3 + NUMBERS };

static const char *const PARAMETERS[NUMBERS] = {"m",         "gamma", "lambda3", "c",       "d",
                                                "costheta0", "n",     "beta",    "lambda2", "B",
                                                "R",         "D",     "lambda1", "A"};

typedef struct {
    md_tersoff *potential;
    int line;
    int word_count; /* of the present entry, which may run over several lines */
    char *words[WORDS];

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

static md_status take_entry(parser *p, md_error *error) {
    md_tersoff *potential = p->potential;
    int species[3], index = 0;
    bool wanted = true;
    for (int k = 0; k < 3; k++) {
        species[k] = md_elements_find(&potential->elements, md_element_find(p->words[k]));
        wanted &= species[k] >= 0;
        potential->species |= species[k] >= 0 ? 1U << species[k] : 0;
        index = index * potential->elements.count + species[k];
    }
    md_tersoff_entry entry;
    MD_TRY(parse_entry(p->words + 3, &entry, error));
    if (!wanted)
        return MD_OK;
    if (p->seen[index])
        return MD_REFUSE(error, "a second entry for %s %s %s", p->words[0], p->words[1],
                         p->words[2]);
    MD_TRY(check_entry(&entry, species[1] == species[2], error));
    p->seen[index] = true;
    potential->entries[index] = entry;
    potential->cutoff = fmax(potential->cutoff, entry.R + entry.D);
    return MD_OK;
}

static md_status parse_lines(parser *p, char *text, md_error *error) {
    for (char *line = NULL; (line = strsep(&text, "\n")) && (text || *line);) {
        p->line++;
        MD_TRY(md_check_utf8(line, error));
        line[strcspn(line, "#")] = '\0';
        for (char *word = NULL; (word = md_next_word(&line)); p->word_count++)
            if (p->word_count < WORDS)
                p->words[p->word_count] = word;
        if (p->word_count > WORDS)
            break;
        if (p->word_count == WORDS) {
            p->word_count = 0;
            MD_TRY(take_entry(p, error));
        }
    }
    if (p->word_count > 0)
        return MD_REFUSE(error, "an entry is 3 elements and %d numbers, and this has %d words",
                         NUMBERS, p->word_count);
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
            return MD_REFUSE(error,
                             "%s has no parameters for %s, an element of the structure, and no "
                             "term of potential.pairs names it",
                             source, md_element_symbol(elements->number[s]));
    for (int index = 0; index < n * n * n; index++) {
        int i = index / n / n, j = index / n % n, k = index % n;
        if (!md_tersoff_has(potential, i) || !md_tersoff_has(potential, j) ||
            !md_tersoff_has(potential, k))
            potential->entries[index] = empty_entry(potential, i, k);
        else if (!p->seen[index])
            return MD_REFUSE(error, "%s has no entry for %s %s %s", source,
                             md_element_symbol(elements->number[i]),
                             md_element_symbol(elements->number[j]),
                             md_element_symbol(elements->number[k]));
    }
    if (potential->species && potential->cutoff == 0)
        return MD_REFUSE(error, "%s has a cutoff of 0 for every entry", source);
    return MD_OK;
}

md_status md_tersoff_load(md_tersoff *potential, const char *source, const md_elements *elements,
                          unsigned optional, md_error *error) {
    *potential = (md_tersoff){.elements = *elements};
    size_t n = (size_t)elements->count;
    MD_TRY(MD_ALLOCATE(potential->entries, n * n * n, error));
    const char *builtin = md_named_text_find(md_tersoff_builtin, source);
    MD_TRY(builtin ? md_string_set(&potential->text, error, "%s", builtin)
                   : md_lines_read_all(source, &potential->text, error));

    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", potential->text));
    parser p = {.potential = potential};
    md_status status = parse_lines(&p, copy, error);
    free(copy);
    if (status != MD_OK) {
        md_error_prefix(error, "%s:%d", source, p.line);
        return status;
    }
    return complete(&p, source, optional, error);
}
