#include "formats/lammps_header.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Moves *cursor past the next run of letters. *assigned says whether '=' or ':' stands before it.
 */
static const char *next_name(const char **cursor, bool *assigned) {
    const char *name = *cursor;
    for (; *name && !isalpha((unsigned char)*name); name++)
        *assigned |= *name == '=' || *name == ':';
    for (*cursor = name; isalpha((unsigned char)**cursor);)
        ++*cursor;
    return name;
}

static md_status take_units(const char *name, md_lammps_header *header, md_error *error) {
    if (header->units.name && strcasecmp(header->units.name, name) != 0)
        return MD_REFUSE(error, "the file names both %s and %s units: leave only the right one",
                         header->units.name, name);
    return md_lammps_find_units(name, &header->units, error);
}

md_status md_lammps_parse_units(const char *text, md_lammps_header *header, md_reading *reading,
                                md_error *error) {
    /* The other styles' names, such as Si and nano, are also words of ordinary titles. */
    static const char PLAIN[] = "metal real lj", ALL[] = "metal real lj si cgs electron micro nano";
    char before[32] = "", name[32];
    for (const char *cursor = text; *cursor; memcpy(before, name, sizeof name)) {
        bool assigned = false;
        const char *start = next_name(&cursor, &assigned);
        snprintf(name, sizeof name, "%.*s", (int)(cursor - start), start);
        bool tagged =
            strcasecmp(before, "units") == 0 || (assigned && md_word_is_among(before, "unit"));
        if (tagged &&
            md_word_is_among(name, assigned || islower((unsigned char)*name) ? ALL : PLAIN))
            MD_TRY(take_units(name, header, error));
        else if (tagged && assigned && !md_word_is_among(name, "A Ang*"))
            md_reading_leave_out(reading, "the units '%s', which are no style of LAMMPS", name);
        if (strcasecmp(name, "units") == 0 && md_word_is_among(before, PLAIN))
            MD_TRY(take_units(before, header, error));
    }
    return MD_OK;
}

typedef enum { ATOMS, TYPES, BONDS, BOUNDS, TILTS, VECTOR, NOT_NEEDED } meaning;

typedef struct {
    const char *keyword;
    int numbers;
    meaning meaning;
    int axis;
} header_line;

static const header_line LINES[] = {
    {"atoms", 1, ATOMS, 0},    {"atom types", 1, TYPES, 0},
    {"xlo", 2, BOUNDS, 0},     {"ylo", 2, BOUNDS, 1},
    {"zlo zhi", 2, BOUNDS, 2}, {"xy xz yz", 3, TILTS, 0},
    {"avec", 3, VECTOR, 0},    {"bvec", 3, VECTOR, 1},
    {"cvec", 3, VECTOR, 2},    {"abc origin", 3, NOT_NEEDED, 0},
    {"bonds", 1, BONDS, 0},    {"bond types", 1, BONDS, 0},
};

/* The first words of the counts that md-run does not need. */
static const char OTHER_COUNTS[] = "angles angle dihedrals dihedral impropers improper extra "
                                   "ellipsoids lines triangles bodies crossterms";

static const header_line *find_line(const md_words *line) {
    static const header_line OTHER = {"", 1, NOT_NEEDED, 0};
    for (int k = 0; k < MD_COUNT_OF(LINES); k++)
        if (md_words_match(line, LINES[k].numbers, LINES[k].keyword))
            return &LINES[k];
    return line->count > 1 && md_word_is_among(line->word[1], OTHER_COUNTS) ? &OTHER : NULL;
}

bool md_lammps_is_header_line(const md_words *line) {
    const header_line *found = find_line(line);
    return found && found->meaning != NOT_NEEDED;
}

md_status md_lammps_parse_header(const md_words *line, md_lammps_header *header,
                                 const md_reading *reading, md_error *error) {
    const header_line *found = find_line(line);
    if (!found)
        return MD_REFUSE(error, "'%s' is not a header line or a section of a LAMMPS data file",
                         md_words_quote(line).text);
    double numbers[3] = {0}, (*vector)[3] = header->vector;
    MD_TRY(md_words_numbers(line, 0, found->numbers, numbers, error));
    int after = found->numbers + 1;
    while (after < line->count && md_words_count_numbers(line, after) == 0)
        after++;
    if (after < line->count)
        return MD_REFUSE(error, "'%s' has a number after its keyword: give each keyword a line",
                         md_words_quote(line).text);
    header->has_bounds |= found->meaning == BOUNDS || found->meaning == TILTS;
    header->has_vectors |= found->meaning == VECTOR;
    if (header->has_bounds && header->has_vectors)
        return MD_REFUSE(error, "the box is given both by its bounds and by avec, bvec and cvec");

    switch (found->meaning) {
    case ATOMS:
        MD_TRY(
            md_words_whole(line, 0, "the number of atoms", 1, MD_MAX_ATOMS, &header->atoms, error));
        return md_reading_check_count(reading, header->atoms, error);
    case TYPES:
        return md_words_whole(line, 0, "the number of types", 1, MD_MAX_TYPES, &header->types,
                              error);
    case BONDS:
        header->has_bonds |= numbers[0] > 0;
        break;
    case BOUNDS:
        vector[found->axis][found->axis] = numbers[1] - numbers[0];
        break;
    case TILTS:
        vector[1][0] = numbers[0];
        vector[2][0] = numbers[1];
        vector[2][1] = numbers[2];
        break;
    case VECTOR:
        memcpy(vector[found->axis], numbers, sizeof numbers);
        break;
    case NOT_NEEDED:
        break;
    }
    return MD_OK;
}
