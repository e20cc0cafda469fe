#include "structure/contacts.h"

#include "model/elements.h"
#include "neighbors/host_bins.h"

#include <stdio.h>
#include <stdlib.h>

/* A pair's closeness is its distance over the start of its switching region, so that all elements
 * compare. Relaxed bonds have 0.75 to 0.9, and even a hot liquid has hardly any under SQUEEZED. */
static const double SQUEEZED = 0.6, OVERLAPPING = 0.5;

/* In angstrom. That of carbon stands in for an element that has no switching region. */
static const double USUAL_INNER_CUTOFF = 1.8;

/* In angstrom. The bond of H2 lies far below its switching region, so this stands in for that. */
static const double HYDROGEN_INNER_CUTOFF = 0.9;

/* Across a boundary, a bond of an ordered solid is too short if its closeness lies this far under
 * that of all other bonds. It takes this many of those to tell. */
static const double OUTLIER = 0.06, FEWEST_BONDS = 12;

/* The cell's edges differ by less than this factor in a small crystal such as simple cubic, whose
 * atoms rightly bond to their own images. */
static const double EQUAL_EDGES = 1.05;

static double inner_cutoff(const md_bonded *bonded, int a, int b) {
    if (!md_bonded_sees(bonded, a) || !md_bonded_sees(bonded, b))
        return USUAL_INNER_CUTOFF;
    if (a == b && bonded->elements.number[a] == MD_HYDROGEN)
        return HYDROGEN_INNER_CUTOFF;
    md_switching_region region = md_bonded_switching_region(bonded, a, b);
    return region.middle > region.half_width ? region.middle - region.half_width
                                             : USUAL_INNER_CUTOFF;
}

typedef struct {
    int atom[2], image[3];
    double d[3], closeness, inner_cutoff;
} contact;

typedef struct {
    contact own_image, across; /* the closest of each kind. `across` crosses one boundary */
    double bonds, sum, least;  /* of the closeness of the bonds within the cell */
} survey;

static bool is_bonded_to_itself(const md_bonded *bonded, int species, double distance) {
    if (!md_bonded_sees(bonded, species))
        return false;
    md_switching_region region = md_bonded_switching_region(bonded, species, species);
    return distance < region.middle + region.half_width;
}

static void add_pair(survey *s, const md_setup *setup, const md_host_bins *host,
                     const md_search *pair) {
    const md_bonded *bonded = &setup->potential.bonded;
    const uint8_t *species = setup->system.species;
    contact c = {.atom = {pair->centre, pair->atom}, .d = {pair->d[0], pair->d[1], pair->d[2]}};
    c.inner_cutoff = inner_cutoff(bonded, species[pair->centre], species[pair->atom]);
    c.closeness = md_norm(c.d) / c.inner_cutoff;
    md_host_bins_image(host, pair, c.image);
    int boundaries = (c.image[0] != 0) + (c.image[1] != 0) + (c.image[2] != 0);
    if (pair->atom == pair->centre) {
        if (c.closeness < s->own_image.closeness &&
            is_bonded_to_itself(bonded, species[pair->atom], md_norm(c.d)))
            s->own_image = c;
    } else if (boundaries == 0 && c.closeness < 1) {
        s->bonds++;
        s->sum += c.closeness;
        s->least = fmin(s->least, c.closeness);
    } else if (boundaries > 0) {
        /* A pair across a corner does not show which edge is short, so it loses a tie. */
        c.closeness += 1e-3 * (boundaries - 1);
        s->across = c.closeness < s->across.closeness ? c : s->across;
    }
}

static md_status take_survey(survey *s, const md_setup *setup, md_error *error) {
    *s = (survey){.own_image.closeness = INFINITY, .across.closeness = INFINITY, .least = 1};
    md_host_bins host;
    md_status status = md_host_bins_within(
        &host, &setup->system, fmax(setup->potential.bonded.cutoff, USUAL_INNER_CUTOFF), error);
    for (int i = 0; i < setup->system.count && status == MD_OK; i++)
        for (md_search pair = md_search_begin(&host.bins, i); md_search_next(&host.bins, &pair);)
            if (pair.atom >= i)
                add_pair(s, setup, &host, &pair);
    md_host_bins_destroy(&host);
    return status;
}

static int axis_of(const contact *c) {
    return c->image[2] ? 2 : c->image[1] ? 1 : 0;
}

/* Returns x, y or z for a cell vector that lies along that axis, and otherwise a, b or c. */
static char name_of(const md_cell *cell, int k) {
    return (fabs(cell->vector[k][k]) == md_norm(cell->vector[k]) ? "xyz" : "abc")[k];
}

static bool is_small_crystal(const md_system *system, const contact *own_image) {
    double longest = 0;
    for (int k = 0; k < 3; k++)
        longest = fmax(longest, system->cell.periodic[k] * md_norm(system->cell.vector[k]));
    return own_image->closeness > SQUEEZED &&
           (system->count == 1 || longest < EQUAL_EDGES * md_norm(own_image->d));
}

static md_status report_own_image(md_setup *setup, const contact *c, const md_options *options,
                                  md_error *error) {
    md_error_set(error,
                 "atom %d is bonded to its own periodic image, since the cell is only %.3g "
                 "angstrom long along %c. If that edge is a placeholder, open the axis with "
                 "structure.periodic",
                 c->atom[0], md_norm(c->d), name_of(&setup->system.cell, axis_of(c)));
    if (c->closeness < SQUEEZED && setup->settings.structure.file && !options->resume &&
        !md_config_has(setup->config, "structure.periodic"))
        return md_config_locate_error(setup->config, "structure.file", MD_BAD_INPUT, error);
    md_warn(options, "%s", error->message);
    setup->likely_fault = "a cell so short that atoms are bonded to their own periodic images";
    return MD_OK;
}

/* Heat and disorder shorten bonds everywhere alike, so only a contrast with the bonds within the
 * cell points to the boundary. */
static bool is_squeezed_at_boundary(const survey *s) {
    if (s->across.closeness < fmin(SQUEEZED, 0.85 * s->least))
        return true;
    return s->bonds >= FEWEST_BONDS &&
           s->across.closeness < s->least - fmax(OUTLIER, 2 * (s->sum / s->bonds - s->least));
}

/* The length of cell vector k at which a contact would be as long as `bond`. */
static double likely_edge(const md_cell *cell, int k, const contact *c, double bond) {
    double edge = md_norm(cell->vector[k]);
    double along = copysign(1, c->image[k]) * md_dot(c->d, cell->vector[k]) / edge;
    double aside2 = md_dot(c->d, c->d) - along * along;
    return edge + (sqrt(bond * bond - aside2) - along) / abs(c->image[k]);
}

static void warn_of_boundary(const md_cell *cell, const survey *s, const md_options *options) {
    const contact *c = &s->across;
    int k = axis_of(c);
    double edge = md_norm(cell->vector[k]);
    double likely = likely_edge(cell, k, c, s->sum / s->bonds * c->inner_cutoff);
    char advice[100] = "";
    if (likely > edge)
        snprintf(advice, sizeof advice, ", and the other bonds suggest about %.3f", likely);
    md_warn(options,
            "atoms are too close across the periodic boundary along %c: atoms %d and %d are %.2f "
            "angstrom apart. That edge of the cell is %.3f angstrom%s",
            name_of(cell, k), c->atom[0], c->atom[1], md_norm(c->d), edge, advice);
}

md_status md_contacts_check(md_setup *setup, const md_options *options, md_error *error) {
    survey s;
    MD_TRY(take_survey(&s, setup, error));
    if (isfinite(s.own_image.closeness) && !is_small_crystal(&setup->system, &s.own_image))
        return report_own_image(setup, &s.own_image, options, error);
    bool squeezed = is_squeezed_at_boundary(&s);
    if (squeezed)
        warn_of_boundary(&setup->system.cell, &s, options);
    if (md_stage_minimizes(&setup->settings.stages[0]))
        return MD_OK;
    if (squeezed)
        setup->likely_fault = "atoms that start too close across the periodic boundary";
    else if (fmin(s.least, s.across.closeness) < OVERLAPPING)
        setup->likely_fault = "atoms that start too close to each other: minimise first";
    return MD_OK;
}
