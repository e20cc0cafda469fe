#include "forces/file_kind.h"

#include "base/lines.h"
#include "base/memory.h"
#include "forces/rebo/parameters.h"

#include <math.h>
#include <string.h>

#define LAMMPS(style) "one for LAMMPS's pair style " style

typedef struct {
    const char *mark, *kind;
} clue;

/* How GPUMD's files begin. */
static const clue FIRST_WORDS[] = {{"tersoff_", "a Tersoff potential in GPUMD's format"},
                                   {"eam", "an EAM potential in GPUMD's format"},
                                   {0}};

static const clue PHRASES[] = {{"rcmin_CC", LAMMPS("rebo or airebo (REBO or AIREBO)")},
                               {"Number of general parameters", LAMMPS("reaxff (ReaxFF)")},
                               {0}};

static const clue ENDINGS[] = {
    {".mod", LAMMPS("tersoff/mod")},
    {".modc", LAMMPS("tersoff/mod/c")},
    {".zbl", LAMMPS("tersoff/zbl")},
    {".sw", LAMMPS("sw (Stillinger-Weber)")},
    {".gw", LAMMPS("gw (Gao-Weber)")},
    {".extep", LAMMPS("extep")},
    {".vashishta", LAMMPS("vashishta")},
    {".rebo", LAMMPS("rebo (REBO)")},
    {".airebo", LAMMPS("airebo (AIREBO)")},
    {".lcbop", LAMMPS("lcbop")},
    {".meam", LAMMPS("meam (MEAM)")},
    {".poly", LAMMPS("polymorphic")},
    {".table", LAMMPS("table or bop")},
    {".snapcoeff", LAMMPS("snap (SNAP)")},
    {".snapparam", LAMMPS("snap (SNAP)")},
    {".drip", LAMMPS("drip")},
    {0},
};

enum { MOST_NUMBERS = 80 };

/* The start of a file, less its comments: some names, and the numbers up to the next name. */
typedef struct {
    char first_word[64];
    int line, names, count;
    double number[MOST_NUMBERS];
} first_entry;

/* Copies the next word of this line, and returns false if there is none. */
static bool copy_word(const char **cursor, char word[64]) {
    *cursor += md_span_blanks(*cursor);
    size_t length = 0;
    for (; **cursor && !strchr("#\n", **cursor) && !md_blank_length(*cursor); ++*cursor)
        if (length < 63)
            word[length++] = **cursor;
    word[length] = '\0';
    return length > 0;
}

static const char *next_line(const char *text) {
    text += strcspn(text, "\n");
    return text + (*text != '\0');
}

static bool is_number(const char *word, double *number) {
    md_error ignored;
    return md_parse_number(word, number, &ignored) == MD_OK;
}

static first_entry read_first_entry(const char *text) {
    first_entry entry = {0};
    for (char word[64]; *text; text = next_line(text)) {
        entry.line += !*entry.first_word;
        while (copy_word(&text, word)) {
            if (!*entry.first_word)
                memcpy(entry.first_word, word, sizeof word);
            bool numeric = is_number(word, &entry.number[entry.count]);
            if ((!numeric && entry.count > 0) || entry.count == MOST_NUMBERS - 1)
                return entry;
            *(numeric ? &entry.count : &entry.names) += 1;
        }
    }
    return entry;
}

static bool is_atomic_number(double number) {
    return number >= 1 && number <= 118 && number == floor(number);
}

static const char *kind_of_entry(const first_entry *entry) {
    const double *number = entry->number;
    if (entry->names == 2 && entry->count == 9)
        return LAMMPS("kolmogorov/crespi/z");
    switch (entry->names == 3 ? entry->count : 0) {
    case 11:
        return LAMMPS("sw (Stillinger-Weber)");
    case 17: /* Tersoff's first number is an exponent of 1 or 3 */
        return number[0] == 1 || number[0] == 3 ? LAMMPS("tersoff/mod") : LAMMPS("edip");
    case 18:
        return is_atomic_number(number[14]) && is_atomic_number(number[15])
                   ? LAMMPS("tersoff/zbl")
                   : LAMMPS("tersoff/mod/c");
    case 46:
    case 71:
        return LAMMPS("comb or comb3");
    default:
        return NULL;
    }
}

/* An EAM table gives its two grids and its cutoff on line 3, or for alloys on line 5. */
static bool has_eam_grid(const char *text) {
    for (int line = 1; line <= 5; line++, text = next_line(text)) {
        char word[64];
        double number[6];
        int count = 0;
        while (count < 6 && copy_word(&text, word) && is_number(word, &number[count]))
            count++;
        if ((line == 3 || line == 5) && count == 5 && number[0] >= 100 && number[2] >= 100 &&
            number[0] == floor(number[0]) && number[2] == floor(number[2]))
            return true;
    }
    return false;
}

/* LAMMPS looks for the variant on line 2. Failing that, any opening comment may name it. */
static const md_file_format *rebo_format(const char *text, int *line) {
    static const md_file_format FORMATS[] = {{"REBO2", "rebo", MD_REBO2},
                                             {"AIREBO", "airebo", MD_AIREBO},
                                             {"AIREBO-M", "airebo", MD_AIREBO_M}};
    char word[64];
    const md_file_format *found = NULL;
    for (int n = 1; *text && (n == 1 || !copy_word(&text, word)); n++, text = next_line(text)) {
        text += *text == '#';
        copy_word(&text, word);
        for (int f = 0; f < MD_COUNT_OF(FORMATS); f++)
            if (strcmp(word, FORMATS[f].title) == 0 && (!found || n == 2)) {
                found = &FORMATS[f];
                *line = n;
            }
    }
    return found;
}

const md_file_format *md_potential_file_format(const char *text, int *line) {
    static const md_file_format TERSOFF = {.title = "Tersoff", .key = "tersoff"};
    static const md_file_format KC = {.title = "Kolmogorov-Crespi", .key = "interlayer.kc"};
    static const md_file_format ILP = {.title = "ILP", .key = "interlayer.ilp"};
    static const md_file_format NEP = {.title = "NEP", .key = "nep"};
    first_entry entry = read_first_entry(text);
    *line = entry.line;
    if (strncmp(entry.first_word, "nep", 3) == 0)
        return &NEP;
    if (entry.names == 2 && (entry.count == 10 || entry.count == 11))
        return entry.count == 10 ? &KC : &ILP;
    return entry.names == 3 && entry.count == 14 ? &TERSOFF : rebo_format(text, line);
}

md_status md_potential_file_refuse_key(const md_file_format *format, md_error *error) {
    return MD_REFUSE(error, "the file is for %s: give it as potential.%s", format->title,
                     format->key);
}

const char *md_potential_file_kind(const char *path, const char *text) {
    first_entry entry = read_first_entry(text);
    for (const clue *c = FIRST_WORDS; c->mark; c++)
        if (strncmp(entry.first_word, c->mark, strlen(c->mark)) == 0)
            return c->kind;
    for (const clue *c = PHRASES; c->mark; c++)
        if (strstr(text, c->mark))
            return c->kind;
    if (has_eam_grid(text))
        return LAMMPS("eam, eam/alloy, eam/fs or adp (EAM)");
    const char *kind = kind_of_entry(&entry), *ending = strrchr(path, '.');
    for (const clue *c = ENDINGS; c->mark && ending && !kind; c++)
        if (strcmp(ending, c->mark) == 0)
            return c->kind;
    return kind;
}
