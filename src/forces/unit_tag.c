#include "forces/unit_tag.h"

#include "base/lines.h"

#include <ctype.h>
#include <string.h>

static const double KCAL_PER_MOL_PER_EV = 23.060549; /* as LAMMPS converts its files */

static bool begins_with_word(const char *text, const char *word) {
    return strncasecmp(text, word, strlen(word)) == 0 &&
           !isalnum((unsigned char)text[strlen(word)]);
}

/* What follows the word "units", which a comment may also hold as prose. */
typedef struct {
    const char *value;
    bool is_tag, is_ev, is_kcal;
} mention;

static mention read_mention(const char *word) {
    const char *at = word + strlen("units");
    at += md_span_blanks(at);
    bool is_tag = *at == ':' || *at == '=';
    at += is_tag;
    at += md_span_blanks(at);
    return (mention){at, is_tag, begins_with_word(at, "metal") || begins_with_word(at, "eV"),
                     begins_with_word(at, "real") || begins_with_word(at, "kcal")};
}

md_status md_unit_tag_read(const char *text, double *per_ev, int *line, md_error *error) {
    *per_ev = 1;
    *line = 1;
    bool begun = false, in_first_line = true; /* the first that is not blank */
    int stray_line = 0;
    for (const char *at = text; *at; at++) {
        *line += *at == '\n';
        in_first_line &= !(begun && *at == '\n');
        begun |= !isspace((unsigned char)*at);
        if ((*at != 'u' && *at != 'U') || !begins_with_word(at, "units"))
            continue;
        mention m = read_mention(at);
        if (in_first_line && m.is_tag && (m.is_ev || m.is_kcal)) {
            *per_ev = m.is_kcal ? KCAL_PER_MOL_PER_EV : 1;
            return MD_OK;
        }
        if (in_first_line && strncmp(at, "UNITS:", 6) == 0)
            return MD_REFUSE(error, "the tag 'UNITS: %.*s' must be metal (eV) or real (kcal/mol)",
                             (int)strcspn(m.value, " \t\n"), m.value);
        stray_line = m.is_kcal && !stray_line ? *line : stray_line;
    }
    *line = stray_line;
    return stray_line
               ? MD_REFUSE(error, "this comment speaks of real units, but the first line has "
                                  "no tag. Put '# UNITS: real' there if the energies are in "
                                  "kcal/mol, or '# UNITS: metal' if they are in eV")
               : MD_OK;
}
