#include "forces/nep/file.h"

#include "base/lines.h"
#include "base/memory.h"
#include "forces/file_kind.h"
#include "model/elements.h"

#include <math.h>
#include <string.h>

enum { MOST_VALUES = 2 * MD_NEP_MAX_TYPES + 2 };

typedef struct {
    md_nep_header *header;
    char *rest;  /* of a copy of the text, which is cut up */
    char *words; /* the rest of the present line */
    int line;
    double value[MOST_VALUES]; /* of the last header line */
    int count;
} parser;

/* Returns the first word of the next line that has one, or NULL at the end of the file. */
static char *next_line(parser *p) {
    while (p->rest && *p->rest) {
        p->words = strsep(&p->rest, "\n");
        p->line++;
        p->words[strcspn(p->words, "#")] = '\0';
        char *word = md_next_word(&p->words);
        if (word)
            return word;
    }
    return NULL;
}

static md_status read_finite(const char *word, double *number, md_error *error) {
    MD_TRY(md_parse_number(word, number, error));
    return isfinite(*number) ? MD_OK : MD_REFUSE(error, "'%.60s' is not a finite number", word);
}

/* Reads a line that has this key, and then from `least` to `most` numbers. */
static md_status read_values(parser *p, const char *key, int least, int most, md_error *error) {
    const char *word = next_line(p);
    if (!word)
        return MD_REFUSE(error, "the file ends too soon: it lacks the line '%s'", key);
    if (strcmp(word, key) != 0)
        return MD_REFUSE(error, "this line should begin with '%s', not '%.60s'", key, word);
    memset(p->value, 0, sizeof p->value);
    for (p->count = 0; (word = md_next_word(&p->words)) != NULL; p->count++) {
        if (p->count == most)
            return MD_REFUSE(error, "'%s' takes at most %d numbers", key, most);
        MD_TRY(read_finite(word, &p->value[p->count], error));
    }
    return p->count >= least ? MD_OK : MD_REFUSE(error, "'%s' needs %d numbers", key, least);
}

static md_status take_integer(double value, const char *name, int least, int most, int *integer,
                              md_error *error) {
    if (value != floor(value) || value < least || value > most)
        return MD_REFUSE(error, "%s must be a whole number from %d to %d, not %g", name, least,
                         most, value);
    *integer = (int)value;
    return MD_OK;
}

/* ---- The header, line by line ---- */

static md_status read_kind(md_nep_header *header, const char *word, md_error *error) {
    static const struct {
        const char *mark, *model;
    } OTHERS[] = {{"charge", "has charges"},
                  {"vdw", "has a dispersion term"},
                  {"dipole", "predicts dipoles, not forces"},
                  {"polarizability", "predicts polarizabilities, not forces"},
                  {"temperature", "depends on the temperature"}};
    if (strlen(word) >= 4 && word[3] >= '3' && word[3] <= '5') {
        header->version = word[3] - '0';
        header->has_zbl = strcmp(word + 4, "_zbl") == 0;
        if (header->has_zbl || !word[4])
            return MD_OK;
    }
    const char *model = "is of an unknown or older kind";
    for (int k = 0; k < MD_COUNT_OF(OTHERS); k++)
        model = strstr(word, OTHERS[k].mark) ? OTHERS[k].model : model;
    return MD_REFUSE(error,
                     "a '%.60s' model %s. md-run reads nep3, nep4 and nep5, with or without _zbl",
                     word, model);
}

static md_status read_elements(parser *p, md_error *error) {
    md_nep_header *header = p->header;
    const char *word = md_next_word(&p->words);
    double count = 0;
    if (!word)
        return MD_REFUSE(error, "the line lacks the number of elements");
    MD_TRY(read_finite(word, &count, error));
    MD_TRY(take_integer(count, "the number of elements", 1, MD_NEP_MAX_TYPES, &header->size.types,
                        error));
    int named = 0;
    for (; (word = md_next_word(&p->words)) != NULL; named++) {
        int element = md_element_find(word);
        if (!element)
            return MD_REFUSE(error, "'%.60s' is not an element", word);
        for (int t = 0; t < named; t++)
            if (header->element[t] == element)
                return MD_REFUSE(error, "%s is named twice", word);
        header->element[named] = element;
    }
    if (named != header->size.types)
        return MD_REFUSE(error, "the line counts %d elements, and names %d", header->size.types,
                         named);
    return MD_OK;
}

static md_status read_zbl(parser *p, md_error *error) {
    md_nep_header *header = p->header;
    MD_TRY(read_values(p, "zbl", 2, 3, error));
    header->zbl_inner = p->value[0];
    header->zbl_outer = p->value[1];
    header->zbl_by_pair = header->zbl_inner == 0 && header->zbl_outer == 0;
    header->zbl_factor = p->value[2];
    if (!header->zbl_by_pair && !(header->zbl_inner >= 0 && header->zbl_inner < header->zbl_outer))
        return MD_REFUSE(error, "ZBL's inner radius must be from 0 to below its outer radius");
    if (p->count == 3 && (header->zbl_by_pair || header->zbl_factor <= 0))
        return MD_REFUSE(error, "a third number must be a positive factor, after two radii");
    return MD_OK;
}

/* The hints on the numbers of neighbours are not needed, since the lists grow. */
static md_status read_cutoffs(parser *p, md_error *error) {
    md_nep_header *header = p->header;
    int types = header->size.types;
    MD_TRY(read_values(p, "cutoff", 2, MOST_VALUES, error));
    bool by_type = p->count == 2 * types + 2;
    if (!by_type && p->count != 2 && p->count != 4 && p->count != 7)
        return MD_REFUSE(error, "'cutoff' takes 2, 4 or 7 numbers, or two for each element and "
                                "then two more");
    for (int t = 0; t < types; t++) {
        double *cutoff = header->cutoff[t];
        memcpy(cutoff, &p->value[by_type ? 2 * t : 0], sizeof header->cutoff[t]);
        if (!(cutoff[MD_NEP_ANGULAR] >= MD_MIN_DISTANCE && cutoff[MD_NEP_RADIAL] <= MD_MAX_CUTOFF))
            return MD_REFUSE(error, "the cutoffs must be from %g to %g angstrom", MD_MIN_DISTANCE,
                             MD_MAX_CUTOFF);
        if (cutoff[MD_NEP_ANGULAR] > cutoff[MD_NEP_RADIAL])
            return MD_REFUSE(error, "the angular cutoff, %g, is longer than the radial one, %g",
                             cutoff[MD_NEP_ANGULAR], cutoff[MD_NEP_RADIAL]);
    }
    if (p->count == 7 && p->value[4] > 0) {
        if (!(p->value[5] >= 1 && p->value[5] <= p->value[4]))
            return MD_REFUSE(error,
                             "the angular cutoff's factor must be from 1 to the radial one's");
        memcpy(header->cutoff_factor, &p->value[4], sizeof header->cutoff_factor);
    }
    if (p->count == 7 && p->value[6] > 0) {
        header->zbl_factor = p->value[6];
        header->zbl_inner_share = 0.5;
    }
    return MD_OK;
}

/* The file gives the last index of each set. */
static md_status read_counts(parser *p, const char *key, int count[MD_NEP_SETS], md_error *error) {
    MD_TRY(read_values(p, key, 2, 2, error));
    for (int set = 0; set < MD_NEP_SETS; set++) {
        MD_TRY(take_integer(p->value[set], key, 0, MD_MAX_NEP_TERMS - 1, &count[set], error));
        count[set]++;
    }
    return MD_OK;
}

static md_status read_l_max(parser *p, md_error *error) {
    md_nep_sizes *size = &p->header->size;
    MD_TRY(read_values(p, "l_max", 1, 16, error));
    MD_TRY(take_integer(p->value[0], "l_max", 0, MD_MAX_NEP_L, &size->l_max, error));
    MD_TRY(take_integer(p->value[1], "the four-body flag", 0, 2, &size->four_body, error));
    MD_TRY(take_integer(p->value[2], "the five-body flag", 0, 1, &size->five_body, error));
    size->four_body = size->four_body > 0;
    for (int k = 3; k < p->count; k++)
        if (p->value[k] != 0)
            return MD_REFUSE(error,
                             "number %d of 'l_max' asks for a descriptor that md-run lacks. It has "
                             "those of the first three",
                             k + 1);
    if (size->l_max < 2 * size->four_body || size->l_max < size->five_body)
        return MD_REFUSE(error, "the four-body descriptor needs an l_max of 2 or more, and the "
                                "five-body descriptor 1 or more");
    return MD_OK;
}

static md_status read_header(parser *p, const char *first_word, md_error *error) {
    md_nep_sizes *size = &p->header->size;
    MD_TRY(read_kind(p->header, first_word, error));
    MD_TRY(read_elements(p, error));
    if (p->header->has_zbl)
        MD_TRY(read_zbl(p, error));
    MD_TRY(read_cutoffs(p, error));
    MD_TRY(read_counts(p, "n_max", size->functions, error));
    MD_TRY(read_counts(p, "basis_size", size->terms, error));
    MD_TRY(read_l_max(p, error));
    MD_TRY(read_values(p, "ANN", 1, 2, error));
    if (p->value[1] != 0)
        return MD_REFUSE(error, "the model has a second hidden layer, and md-run takes only one");
    return take_integer(p->value[0], "the number of neurons", 1, MD_MAX_NEP_NEURONS, &size->neurons,
                        error);
}

/* ---- The numbers ---- */

md_nep_layout md_nep_layout_of(const md_nep_header *header) {
    const md_nep_sizes *size = &header->size;
    size_t types = (size_t)size->types, descriptors = (size_t)md_nep_descriptors(size);
    md_nep_layout at = {(descriptors + 2) * (size_t)size->neurons + (header->version == 5),
                        .end = 0};
    at.bias = at.network_length * (header->version == 3 ? 1 : types);
    at.scale = at.bias + 1;
    for (int set = 0; set < MD_NEP_SETS; set++) {
        at.coefficients[set] = at.scale;
        at.scale += (size_t)(size->functions[set] * size->terms[set]) * types * types;
    }
    at.zbl = at.scale + descriptors;
    at.end = at.zbl + (header->zbl_by_pair ? MD_NEP_ZBL_NUMBERS * types * (types + 1) / 2 : 0);
    return at;
}

/* The array grows with the file, so a header cannot claim memory by itself. */
static md_status read_numbers(parser *p, double **numbers, md_error *error) {
    md_nep_layout at = md_nep_layout_of(p->header);
    size_t count = 0, capacity = 0;
    for (const char *word = NULL; (word = next_line(p)) != NULL; count++) {
        MD_TRY(MD_RESERVE(*numbers, capacity, count + 1, error));
        double *number = *numbers + count;
        MD_TRY(read_finite(word, number, error));
        if (md_next_word(&p->words))
            return MD_REFUSE(error, "after the header, each line holds one number");
        bool is_outer =
            count >= at.zbl && count < at.end && (count - at.zbl) % MD_NEP_ZBL_NUMBERS == 1;
        if (is_outer && !(number[-1] >= 0 && number[-1] < *number))
            return MD_REFUSE(error, "ZBL's outer radius must be above its inner one, of 0 or more");
    }
    if (count == at.end)
        return MD_OK;
    return MD_REFUSE(
        error, "the header calls for %zu numbers, and the file has %zu. %s", at.end, count,
        count < at.end ? "Was it cut short?" : "Do its header and numbers belong together?");
}

static md_status refuse_other_file(parser *p, const char *text, const char *path, md_error *error) {
    int line = 0;
    const md_file_format *format = md_potential_file_format(text, &line);
    const char *kind = md_potential_file_kind(path, text);
    if (format) {
        p->line = line;
        return md_potential_file_refuse_key(format, error);
    }
    if (kind)
        return MD_REFUSE(error, "this is not a NEP model: the file looks like %s", kind);
    return MD_REFUSE(error,
                     "this is not a NEP model, which begins with a word such as nep4. GPUMD's "
                     "training writes the model to nep.txt, not to nep.in or nep.restart");
}

static md_status read_model(parser *p, const char *text, const char *path, double **numbers,
                            md_error *error) {
    const char *word = next_line(p);
    if (!word || strncmp(word, "nep", 3) != 0)
        return refuse_other_file(p, text, path, error);
    MD_TRY(read_header(p, word, error));
    return read_numbers(p, numbers, error);
}

md_status md_nep_parse(const char *text, const char *path, md_nep_header *header, double **numbers,
                       md_error *error) {
    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", text));
    memset(header, 0, sizeof *header);
    parser p = {.header = header, .rest = copy};
    md_status status = read_model(&p, text, path, numbers, error);
    free(copy);
    if (status == MD_BAD_INPUT)
        md_error_prefix(error, "%s:%d", path, p.line > 0 ? p.line : 1);
    if (status == MD_OK && (status = md_check_utf8(text, error)) != MD_OK)
        md_error_prefix(error, "%s", path); /* the comments go into the output */
    return status;
}
