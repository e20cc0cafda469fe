/* After its opening comments, a file has one number at the start of each line. The labels that
 * follow the numbers mean nothing, so the numbers are known by their order alone. */
#include "forces/rebo/file.h"

#include "base/checksum.h"
#include "base/lines.h"
#include "base/memory.h"
#include "forces/file_kind.h"
#include "forces/unit_tag.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* Of the coefficients in the six spline tables, which are the same in all three stock files. */
static const uint32_t STOCK_TABLES = 0x81293D23;

static const char *const PAIRS[MD_REBO_PAIRS] = {"CC", "CH", "HH"};

/* A number that has been read, for the checks that follow. */
typedef struct {
    const double *value;
    char name[24];
    int line;
} constant;

enum { MOST_CONSTANTS = 160 };

typedef struct {
    md_rebo *rebo;
    char *rest; /* of a copy of the text, which is cut up */
    int line;   /* the last that was read, or the one that a refusal is about */
    constant constants[MOST_CONSTANTS];
    int count;
    double smin; /* which nothing uses */
} parser;

/* ---- Reading ---- */

static md_status next_number(parser *p, const char *name, double *number, md_error *error) {
    char *word = NULL;
    while (!word) {
        if (!p->rest || !*p->rest)
            return MD_REFUSE(error, "the file ends too soon: it lacks %s", name);
        char *line = strsep(&p->rest, "\n");
        p->line++;
        line[strcspn(line, "#")] = '\0';
        word = md_next_word(&line);
    }
    if (md_parse_number(word, number, error) != MD_OK) {
        md_error_prefix(error, "%s", name);
        return MD_BAD_INPUT;
    }
    return isfinite(*number) ? MD_OK : MD_REFUSE(error, "%s must be finite, not %g", name, *number);
}

static md_status read_constant(parser *p, double *value, const char *name, const char *suffix,
                               md_error *error) {
    constant *c = &p->constants[p->count++];
    snprintf(c->name, sizeof c->name, "%s%s", name, suffix);
    MD_TRY(next_number(p, c->name, value, error));
    c->value = value;
    c->line = p->line;
    return MD_OK;
}

/* Members of md_rebo_pair that the file gives for CC, CH and HH in turn. */
typedef struct {
    const char *name;
    size_t offset;
} member;

#define IN(name) offsetof(md_rebo_pair, name)

static const member CUTOFFS[] = {
    {"rcmin_", IN(rcmin)}, {"rcmax_", IN(rcmax)}, {"rcmaxp_", IN(rcmaxp)}, {0}};
static const member REPULSION[] = {{"Q_", IN(Q)}, {"alpha_", IN(alpha)}, {"A_", IN(A)}, {0}};
static const member OTHERS[] = {
    {"rho_", IN(rho)},     {"rcLJmin_", IN(rLJmin)}, {"rcLJmax_", IN(rLJmax)},
    {"bLJmin_", IN(bmin)}, {"bLJmax_", IN(bmax)},    {"epsilon_", IN(epsilon)},
    {"sigma_", IN(sigma)}, {"epsilonT_", IN(epsT)},  {0}};
static const member MORSE[] = {
    {"epsilonM_", IN(epsM)}, {"alphaM_", IN(alphaM)}, {"reqM_", IN(reqM)}, {0}};

static double *member_of(parser *p, int pair, size_t offset) {
    return (double *)((char *)&p->rebo->pair[pair] + offset);
}

static md_status read_members(parser *p, const member *members, md_error *error) {
    for (const member *m = members; m->name; m++)
        for (int k = 0; k < MD_REBO_PAIRS; k++)
            MD_TRY(read_constant(p, member_of(p, k, m->offset), m->name, PAIRS[k], error));
    return MD_OK;
}

/* The three terms of the attraction come together for each pair. */
static md_status read_attraction(parser *p, member m, md_error *error) {
    for (int k = 0; k < MD_REBO_PAIRS; k++)
        for (int term = 0; term < 3; term++) {
            const char suffix[] = {PAIRS[k][0], PAIRS[k][1], (char)('1' + term), '\0'};
            MD_TRY(read_constant(p, member_of(p, k, m.offset) + term, m.name, suffix, error));
        }
    return MD_OK;
}

static md_status read_constants(parser *p, md_error *error) {
    md_rebo *rebo = p->rebo;
    MD_TRY(read_members(p, CUTOFFS, error));
    MD_TRY(read_constant(p, &p->smin, "smin", "", error));
    MD_TRY(read_constant(p, &rebo->Nmin, "Nmin", "", error));
    MD_TRY(read_constant(p, &rebo->Nmax, "Nmax", "", error));
    MD_TRY(read_constant(p, &rebo->NCmin, "NCmin", "", error));
    MD_TRY(read_constant(p, &rebo->NCmax, "NCmax", "", error));
    MD_TRY(read_members(p, REPULSION, error));
    MD_TRY(read_attraction(p, (member){"BIJc_", IN(B)}, error));
    MD_TRY(read_attraction(p, (member){"Beta_", IN(beta)}, error));
    MD_TRY(read_members(p, OTHERS, error));
    return rebo->variant == MD_AIREBO_M ? read_members(p, MORSE, error) : MD_OK;
}

/* Reads a number that the format fixes. */
static md_status expect(parser *p, double expected, const char *what, const char *table,
                        md_error *error) {
    char name[64];
    double number = 0;
    snprintf(name, sizeof name, "%s of %s", what, table);
    MD_TRY(next_number(p, name, &number, error));
    if (number == expected)
        return MD_OK;
    return MD_REFUSE(error,
                     "%s must be %g, not %.10g. Is a line above it missing, or one too many?", name,
                     expected, number);
}

static md_status read_boundaries(parser *p, md_rebo_angular *g, int pieces, const char *name,
                                 md_error *error) {
    g->pieces = pieces;
    g->boundary[0] = -1;
    g->boundary[pieces] = 1;
    MD_TRY(expect(p, pieces + 1, "the count of boundaries", name, error));
    MD_TRY(expect(p, -1, "the first boundary", name, error));
    for (int k = 1; k < pieces; k++) {
        MD_TRY(read_constant(p, &g->boundary[k], "a boundary of ", name, error));
        if (g->boundary[k] <= g->boundary[k - 1] || g->boundary[k] >= 1)
            return MD_REFUSE(error,
                             "the boundaries of %s must rise from -1 to 1, but %g follows %g", name,
                             g->boundary[k], g->boundary[k - 1]);
    }
    return expect(p, 1, "the last boundary", name, error);
}

static md_status read_quintics(parser *p, md_rebo_angular *g, const char *name, md_error *error) {
    for (int k = 0; k < g->pieces; k++)
        for (int n = 0; n < MD_REBO_QUINTIC; n++)
            MD_TRY(read_constant(p, &g->a[k][n], "a coefficient of ", name, error));
    return MD_OK;
}

static md_status read_angular_functions(parser *p, md_error *error) {
    md_rebo *rebo = p->rebo;
    MD_TRY(read_boundaries(p, &rebo->gC1, 4, "gC", error));
    rebo->gC2 = rebo->gC1;
    MD_TRY(read_quintics(p, &rebo->gC1, "gC1", error));
    MD_TRY(read_quintics(p, &rebo->gC2, "gC2", error));
    MD_TRY(read_boundaries(p, &rebo->gH, 3, "gH", error));
    return read_quintics(p, &rebo->gH, "gH", error);
}

/* A table has the limits of its arguments, and then a cubic in each argument for each cell. */
static md_status read_table(parser *p, const char *table, int arguments, uint32_t *checksum,
                            md_error *error) {
    const int TOP[] = {MD_REBO_COORDINATIONS - 1, MD_REBO_COORDINATIONS - 1,
                       MD_REBO_CONJUGATIONS - 1};
    int coefficients = 1;
    MD_TRY(expect(p, 2 * arguments, "the count of limits", table, error));
    for (int a = 0; a < arguments; a++) {
        MD_TRY(expect(p, 0, "a lower limit", table, error));
        MD_TRY(expect(p, TOP[a], "an upper limit", table, error));
        coefficients *= 4 * TOP[a];
    }
    char name[64];
    snprintf(name, sizeof name, "a coefficient of %s", table);
    for (int k = 0; k < coefficients; k++) {
        double number = 0;
        MD_TRY(next_number(p, name, &number, error));
        number = number == 0 ? 0 : number; /* not -0 */
        *checksum = md_checksum(*checksum, &number, sizeof number);
    }
    return MD_OK;
}

static md_status read_tables(parser *p, uint32_t *checksum, md_error *error) {
    static const char *const TABLES[] = {"pCC", "pCH", "piCC", "piCH", "piHH", "Tij"};
    for (int t = 0; t < MD_COUNT_OF(TABLES); t++)
        MD_TRY(read_table(p, TABLES[t], t < 2 ? 2 : 3, checksum, error));
    return MD_OK;
}

/* ---- Checking ---- */

/* Also makes the constant's line the one that a refusal names. */
static const char *name_of(parser *p, const double *value) {
    const constant *c = p->constants;
    while (c->value != value)
        c++;
    p->line = c->line;
    return c->name;
}

static md_status check_sign(parser *p, const double *value, bool may_be_zero, md_error *error) {
    if (*value > 0 || (may_be_zero && *value == 0))
        return MD_OK;
    return MD_REFUSE(error, "%s must be %s 0, not %g", name_of(p, value),
                     may_be_zero ? "at least" : "above", *value);
}

static md_status check_order(parser *p, const double *low, const double *high, bool may_be_equal,
                             md_error *error) {
    if (*low < *high || (may_be_equal && *low == *high))
        return MD_OK;
    const char *other = name_of(p, high);
    return MD_REFUSE(error, "%s is %.10g, but must %s %s, which is %.10g", name_of(p, low), *low,
                     may_be_equal ? "not exceed" : "be below", other, *high);
}

static md_status check_length(parser *p, const double *length, double limit, md_error *error) {
    if (*length >= MD_MIN_DISTANCE && *length <= limit)
        return MD_OK;
    return MD_REFUSE(error, "%s must be from %g to %g angstrom, not %g", name_of(p, length),
                     MD_MIN_DISTANCE, limit, *length);
}

static md_status check_bond(parser *p, const md_rebo_pair *pair, md_error *error) {
    const double *const lengths[] = {&pair->rcmin, &pair->rcmax, &pair->rcmaxp};
    for (int k = 0; k < MD_COUNT_OF(lengths); k++) {
        MD_TRY(check_length(p, lengths[k], MD_MAX_CUTOFF, error));
        MD_TRY(check_order(p, &pair->rcmin, lengths[k], true, error));
    }
    const double *const others[] = {&pair->Q,       &pair->alpha, &pair->A,       &pair->B[0],
                                    &pair->B[1],    &pair->B[2],  &pair->beta[0], &pair->beta[1],
                                    &pair->beta[2], &pair->rho};
    for (int k = 0; k < MD_COUNT_OF(others); k++)
        MD_TRY(check_sign(p, others[k], true, error));
    return MD_OK;
}

static md_status check_long_range(parser *p, const md_rebo_pair *pair, md_error *error) {
    MD_TRY(check_length(p, &pair->sigma, MD_MAX_PAIR_CUTOFF / MD_AIREBO_CUTOFF, error));
    MD_TRY(check_length(p, &pair->rLJmin, MD_MAX_CUTOFF, error));
    MD_TRY(check_length(p, &pair->rLJmax, MD_MAX_CUTOFF, error));
    MD_TRY(check_order(p, &pair->rLJmin, &pair->rLJmax, false, error));
    MD_TRY(check_order(p, &pair->bmin, &pair->bmax, false, error));
    MD_TRY(check_sign(p, &pair->epsilon, true, error));
    MD_TRY(check_sign(p, &pair->epsT, true, error));
    if (p->rebo->variant != MD_AIREBO_M)
        return MD_OK;
    MD_TRY(check_sign(p, &pair->epsM, true, error));
    MD_TRY(check_sign(p, &pair->alphaM, false, error));
    return check_length(p, &pair->reqM, MD_MAX_CUTOFF, error);
}

static md_status check_constants(parser *p, md_error *error) {
    const md_rebo *rebo = p->rebo;
    for (int k = 0; k < MD_REBO_PAIRS; k++) {
        MD_TRY(check_bond(p, &rebo->pair[k], error));
        if (rebo->variant != MD_REBO2)
            MD_TRY(check_long_range(p, &rebo->pair[k], error));
    }
    MD_TRY(check_order(p, &rebo->Nmin, &rebo->Nmax, false, error));
    return check_order(p, &rebo->NCmin, &rebo->NCmax, false, error);
}

/* ---- The whole file ---- */

static md_status read_variant(parser *p, const char *text, const char *path, const char *key,
                              md_error *error) {
    const md_file_format *format = md_potential_file_format(text, &p->line);
    if (format && strcmp(format->key, key) == 0) {
        p->rebo->variant = (md_rebo_variant)format->variant;
        return MD_OK;
    }
    if (format)
        return md_potential_file_refuse_key(format, error);
    const char *kind = md_potential_file_kind(path, text);
    p->line = *text ? 2 : 1;
    if (!*text)
        return MD_REFUSE(error, "the file is empty");
    md_error_set(error,
                 "the comment on this line must name the variant: '# REBO2 ', '# AIREBO ' or "
                 "'# AIREBO-M '");
    if (kind && !strstr(kind, "REBO"))
        md_error_prefix(error, "the file looks like %s", kind);
    return MD_BAD_INPUT;
}

/* The first `lines` lines go into the output, so they must be UTF-8. */
static md_status keep_lines(parser *p, char *text, int lines, md_error *error) {
    for (p->line = 1; p->line <= lines; p->line++) {
        char *line = strsep(&text, "\n");
        MD_TRY(md_check_utf8(line, error));
        if (!text)
            return MD_OK;
        text[-1] = '\n';
    }
    *text = '\0';
    return MD_OK;
}

static md_status parse(parser *p, char *text, bool *stock_tables, md_error *error) {
    double per_ev = 1;
    MD_TRY(md_unit_tag_read(text, &per_ev, &p->line, error));
    if (per_ev != 1)
        return MD_REFUSE(error, "the file must be in metal units (eV), as LAMMPS also requires");
    strsep(&p->rest, "\n"); /* the first line is a comment, with or without a '#' */
    p->line = 1;
    MD_TRY(read_constants(p, error));
    MD_TRY(read_angular_functions(p, error));
    int effective_lines = p->line;
    uint32_t checksum = 0;
    MD_TRY(read_tables(p, &checksum, error));
    *stock_tables = checksum == STOCK_TABLES;
    MD_TRY(check_constants(p, error));
    return keep_lines(p, text, effective_lines, error);
}

md_status md_rebo_parse(md_rebo *rebo, char *text, const char *path, const char *key,
                        bool *stock_tables, md_error *error) {
    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", text));
    parser p = {.rebo = rebo, .rest = copy};
    md_status status = read_variant(&p, text, path, key, error);
    if (status == MD_OK)
        status = parse(&p, text, stock_tables, error);
    if (status != MD_OK)
        md_error_prefix(error, "%s:%d", path, p.line);
    free(copy);
    return status;
}
