/* Brenner's second-generation REBO as a bonded force of forces/force.h. */
#include "forces/rebo/rebo.h"

#include "base/checksum.h"
#include "base/lines.h"
#include "base/memory.h"
#include "forces/honeycomb_bond.h"
#include "forces/rebo/builtin.h"
#include "forces/rebo/file.h"
#include "forces/rebo/reference.h"
#include "model/elements.h"

_Static_assert(sizeof(md_rebo_pair) == 23 * sizeof(double),
               "checkpoints hold a checksum of the 23 numbers of each pair");

static uint32_t checksum_of(const md_rebo *rebo) {
    const double others[] = {rebo->variant, rebo->Nmin, rebo->Nmax, rebo->NCmin, rebo->NCmax};
    const md_rebo_angular g[] = {rebo->gC1, rebo->gC2, rebo->gH};
    uint32_t sum =
        md_checksum(md_checksum(0, rebo->pair, sizeof rebo->pair), others, sizeof others);
    for (int k = 0; k < MD_COUNT_OF(g); k++) {
        sum = md_checksum(sum, g[k].boundary, sizeof g[k].boundary);
        sum = md_checksum(sum, g[k].a, sizeof g[k].a);
    }
    return sum;
}

static md_status find_elements(md_bonded *bonded, unsigned optional, md_error *error) {
    md_rebo *rebo = bonded->parameters;
    for (int s = 0; s < MD_MAX_ELEMENTS; s++)
        rebo->element[s] = MD_REBO_IGNORED;
    for (int s = 0; s < bonded->elements.count; s++) {
        int number = bonded->elements.number[s];
        if (number == MD_CARBON || number == MD_HYDROGEN) {
            rebo->element[s] = number == MD_CARBON ? MD_REBO_CARBON : MD_REBO_HYDROGEN;
            bonded->species |= 1U << s;
        } else if (!(optional >> s & 1)) {
            return MD_REFUSE(error,
                             "%s is for C and H. It has no parameters for %s, an element of the "
                             "structure, and no term of potential.pairs names it",
                             bonded->force->title, md_element_symbol(number));
        }
    }
    return MD_OK;
}

/* NULL if the potential ignores either species. */
static const md_rebo_pair *pair_of(const md_bonded *bonded, int a, int b) {
    const md_rebo *rebo = bonded->parameters;
    return md_bonded_sees(bonded, a) && md_bonded_sees(bonded, b)
               ? &rebo->pair[rebo->element[a] + rebo->element[b]]
               : NULL;
}

/* A bond order depends on the atoms up to two bonds beyond each end of its pair. In AIREBO that
 * pair may be as long as rLJmax. */
static void find_ranges(md_bonded *bonded) {
    const md_rebo *rebo = bonded->parameters;
    double longest_pair = 0;
    for (int a = 0; a < bonded->elements.count; a++)
        for (int b = 0; b <= a; b++) {
            const md_rebo_pair *pair = pair_of(bonded, a, b);
            if (pair)
                bonded->cutoff = fmax(bonded->cutoff, pair->rcmax);
            if (pair && rebo->variant != MD_REBO2) {
                bonded->range = fmax(bonded->range, MD_AIREBO_CUTOFF * pair->sigma);
                longest_pair = fmax(longest_pair, pair->rLJmax);
            }
        }
    bonded->range = fmax(bonded->range, bonded->cutoff);
    bonded->force_constant_range =
        fmax(bonded->range, fmax(longest_pair, bonded->cutoff) + 4 * bonded->cutoff);
}

static md_status read_file(md_bonded *bonded, const char *path, md_error *error) {
    char *text = NULL;
    bool stock_tables = false;
    md_status status = md_lines_read_all(path, &text, error);
    bonded->text = text;
    MD_TRY(status);
    MD_TRY(
        md_rebo_parse(bonded->parameters, text, path, bonded->force->name, &stock_tables, error));
    if (!stock_tables)
        bonded->warning = "the spline tables from pCC on differ from those that LAMMPS ships, and "
                          "the difference has no effect: md-run, like LAMMPS, builds these splines "
                          "from the published knots";
    return MD_OK;
}

md_status md_rebo_load(md_bonded *bonded, md_rebo_variant builtin, const char *source,
                       const char *labels, unsigned optional, md_error *error) {
    MD_TRY(md_bonded_refuse_labels(bonded, labels, error));
    md_rebo *rebo = NULL;
    MD_TRY(MD_ALLOCATE(rebo, 1, error));
    bonded->parameters = rebo;
    const char *citation = md_named_text_find(bonded->force->builtin, source);
    if (citation) {
        char *text = NULL;
        MD_TRY(md_string_set(&text, error, "%s", citation));
        bonded->text = text;
        rebo->variant = builtin;
        md_rebo_set_published(rebo);
    } else {
        MD_TRY(read_file(bonded, source, error));
    }
    md_rebo_set_knots(rebo);
    MD_TRY(find_elements(bonded, optional, error));
    find_ranges(bonded);
    bonded->checksum = checksum_of(rebo);
    return MD_OK;
}

void md_rebo_destroy(md_bonded *bonded) {
    free((char *)bonded->text);
    free(bonded->parameters);
}

md_switching_region md_rebo_switching_region(const md_bonded *bonded, int species, int other) {
    const md_rebo_pair *pair = pair_of(bonded, species, other);
    if (!pair)
        return (md_switching_region){0};
    return (md_switching_region){(pair->rcmin + pair->rcmax) / 2, (pair->rcmax - pair->rcmin) / 2};
}

md_status md_rebo_raise_inner_cutoff(md_bonded *bonded, double inner, md_error *error) {
    md_rebo_pair *carbon = &((md_rebo *)bonded->parameters)->pair[0];
    double outer = fmin(carbon->rcmax, carbon->rcmaxp);
    if (inner < carbon->rcmin || inner > outer)
        return MD_REFUSE(error, "must lie in the switching region of a C-C bond, from %g to %g",
                         carbon->rcmin, outer);
    carbon->rcmin = inner;
    return MD_OK;
}

static md_status load(md_bonded *bonded, const char *source, const char *labels, unsigned optional,
                      md_error *error) {
    return md_rebo_load(bonded, MD_REBO2, source, labels, optional, error);
}

static md_status reference_system(const md_bonded *bonded, const md_system *system,
                                  const md_list *list, const md_reference_sums *sums,
                                  md_error *error) {
    md_rebo_graph graph;
    md_status status = md_rebo_graph_create(&graph, bonded, system, list, sums, error);
    if (status == MD_OK)
        md_rebo_for_each_bond(&graph, md_rebo_add_bond_energy);
    md_rebo_graph_destroy(&graph);
    return status;
}

static const md_named_text BUILTIN[] = {
    {"brenner-2002", "# REBO2, the built-in set brenner-2002\n"
                     "# Brenner, Shenderova, Harrison, Stuart, Ni and Sinnott, "
                     "J. Phys.: Condens. Matter 14, 783 (2002)\n"},
    {0},
};

const md_bonded_force md_rebo_force = {.name = "rebo",
                                       .title = "REBO",
                                       .builtin = BUILTIN,
                                       .load = load,
                                       .destroy = md_rebo_destroy,
                                       .switching_region = md_rebo_switching_region,
                                       .raise_inner_cutoff = md_rebo_raise_inner_cutoff,
                                       .honeycomb_bond = md_search_honeycomb_bond,
                                       .reference_system = reference_system};
