/* NEP as a bonded force of forces/force.h. It fits the model to the species of one system. */
#include "base/checksum.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/units.h"
#include "forces/honeycomb_bond.h"
#include "forces/nep/file.h"
#include "forces/nep/radii.h"
#include "forces/nep/reference.h"
#include "forces/zbl/zbl.h"
#include "model/elements.h"

/* NEP has no bonds, but the builders and the checks of the input need some. These factors of the
 * sum of two radii give carbon the switching region of Tersoff's potential, 1.8 to 2.1 angstrom. */
static const double BOND_MIDDLE = 0.975, BOND_HALF_WIDTH = 0.075;

static md_switching_region switching_region(const md_bonded *bonded, int species, int other) {
    if (!md_bonded_sees(bonded, species) || !md_bonded_sees(bonded, other))
        return (md_switching_region){0};
    const int *element = bonded->elements.number;
    double radii = md_nep_radius(element[species]) + md_nep_radius(element[other]);
    return (md_switching_region){BOND_MIDDLE * radii, BOND_HALF_WIDTH * radii};
}

static md_status refuse_element(const md_nep_header *header, const char *path, int element,
                                md_error *error) {
    char known[4 * MD_NEP_MAX_TYPES] = "";
    for (int t = 0; t < header->size.types; t++)
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s",
                 md_element_symbol(header->element[t]));
    return MD_REFUSE(error,
                     "%s has no parameters for %s, an element of the structure, and no term of "
                     "potential.pairs names it. The model knows%s",
                     path, md_element_symbol(element), known);
}

/* Sets the type of each species that the model knows. */
static md_status find_types(md_bonded *bonded, const md_nep_header *header, const char *path,
                            unsigned optional, int type[MD_MAX_ELEMENTS], md_error *error) {
    bool needs_radii = header->cutoff_factor[MD_NEP_RADIAL] > 0 || header->zbl_factor > 0;
    for (int s = 0; s < bonded->elements.count; s++) {
        int element = bonded->elements.number[s];
        for (int t = 0; t < header->size.types; t++)
            if (header->element[t] == element) {
                type[s] = t;
                bonded->species |= 1U << s;
            }
        if (!md_bonded_sees(bonded, s) && !(optional >> s & 1))
            return refuse_element(header, path, element, error);
        if (md_bonded_sees(bonded, s) && needs_radii && element > MD_NEP_LAST_RADIUS)
            return MD_REFUSE(error, "%s takes cutoffs from the elements' radii, and %s has none",
                             path, md_element_symbol(element));
    }
    return MD_OK;
}

static md_nep_network network_of(const md_nep *nep, const md_nep_header *header, int type) {
    md_nep_layout at = md_nep_layout_of(header);
    size_t neurons = (size_t)nep->size.neurons;
    const double *w0 = nep->numbers + (header->version == 3 ? 0 : (size_t)type * at.network_length),
                 *b0 = w0 + neurons * (size_t)md_nep_descriptors(&nep->size), *w1 = b0 + neurons;
    return (md_nep_network){w0, b0, w1,
                            nep->numbers[at.bias] + (header->version == 5 ? w1[neurons] : 0)};
}

static md_nep_zbl zbl_of(const md_nep *nep, const md_nep_header *header, int a, int b) {
    double numbers[MD_NEP_ZBL_NUMBERS] = {header->zbl_inner, header->zbl_outer};
    for (int k = 0; k < 4; k++)
        numbers[2 + 2 * k] = md_zbl_weight[k], numbers[3 + 2 * k] = md_zbl_decay[k];
    int low = a < b ? a : b, high = a + b - low, za = header->element[a], zb = header->element[b];
    if (header->zbl_by_pair) {
        int pair = low * header->size.types - low * (low + 1) / 2 + high;
        memcpy(numbers,
               nep->numbers + md_nep_layout_of(header).zbl + MD_NEP_ZBL_NUMBERS * (size_t)pair,
               sizeof numbers);
    } else if (header->zbl_factor > 0) {
        numbers[1] = fmin(numbers[1], header->zbl_factor * (md_nep_radius(za) + md_nep_radius(zb)));
        numbers[0] = header->zbl_inner_share * numbers[1];
    }
    md_nep_zbl zbl = {.inner = numbers[0], .outer = numbers[1]};
    for (int k = 0; k < 4; k++) {
        zbl.height[k] = MD_COULOMB * za * zb * numbers[2 + 2 * k];
        zbl.rate[k] = 2.134563 * (pow(za, 0.23) + pow(zb, 0.23)) * numbers[3 + 2 * k];
    }
    return zbl;
}

/* For the types a and b. */
static md_nep_pair pair_of(const md_nep *nep, const md_nep_header *header, int a, int b) {
    md_nep_layout at = md_nep_layout_of(header);
    double radii = md_nep_radius(header->element[a]) + md_nep_radius(header->element[b]);
    md_nep_pair pair = {0};
    for (int set = 0; set < MD_NEP_SETS; set++) {
        pair.cutoff[set] = (header->cutoff[a][set] + header->cutoff[b][set]) / 2;
        if (header->cutoff_factor[set] > 0)
            pair.cutoff[set] = fmin(pair.cutoff[set], header->cutoff_factor[set] * radii);
        pair.c[set] = nep->numbers + at.coefficients[set] + (size_t)(a * header->size.types + b);
    }
    if (header->has_zbl) {
        pair.zbl = zbl_of(nep, header, a, b);
        pair.zbl.range = fmin(pair.zbl.outer, pair.cutoff[MD_NEP_ANGULAR]);
    }
    return pair;
}

static void fit_to_species(md_bonded *bonded, const md_nep_header *header, const int type[]) {
    md_nep *nep = bonded->parameters;
    nep->size = header->size;
    nep->scale = nep->numbers + md_nep_layout_of(header).scale;
    for (int a = 0; a < bonded->elements.count; a++) {
        if (!md_bonded_sees(bonded, a))
            continue;
        nep->network[a] = network_of(nep, header, type[a]);
        for (int b = 0; b < bonded->elements.count; b++) {
            if (md_bonded_sees(bonded, b))
                nep->pair[a][b] = pair_of(nep, header, type[a], type[b]);
            md_switching_region bond = switching_region(bonded, a, b);
            bonded->cutoff = fmax(bonded->cutoff, bond.middle + bond.half_width);
            bonded->range = fmax(bonded->range, nep->pair[a][b].cutoff[MD_NEP_RADIAL]);
        }
    }
    bonded->range = fmax(bonded->range, bonded->cutoff);
    bonded->force_constant_range = 2 * bonded->range; /* any two neighbours of one atom */
}

/* Checkpoints hold this, so it goes by the values, and not by the layout of a struct. */
static uint32_t checksum_of(const md_nep_header *h, const double *numbers) {
    const md_nep_sizes *size = &h->size;
    const double values[] = {h->version,          size->functions[0],  size->functions[1],
                             size->terms[0],      size->terms[1],      size->l_max,
                             size->four_body,     size->five_body,     size->neurons,
                             h->cutoff_factor[0], h->cutoff_factor[1], h->zbl_factor,
                             h->zbl_inner,        h->zbl_outer,        h->zbl_inner_share};
    uint32_t sum = md_checksum(0, values, sizeof values);
    sum = md_checksum(sum, h->element, (size_t)size->types * sizeof *h->element);
    sum = md_checksum(sum, h->cutoff, (size_t)size->types * sizeof *h->cutoff);
    return md_checksum(sum, numbers, md_nep_layout_of(h).end * sizeof *numbers);
}

static md_status load(md_bonded *bonded, const char *path, const char *labels, unsigned optional,
                      md_error *error) {
    MD_TRY(md_bonded_refuse_labels(bonded, labels, error));
    md_nep *nep = NULL;
    MD_TRY(MD_ALLOCATE(nep, 1, error));
    bonded->parameters = nep;
    char *text = NULL;
    md_status status = md_lines_read_all(path, &text, error);
    bonded->text = text;
    MD_TRY(status);

    md_nep_header header;
    int type[MD_MAX_ELEMENTS] = {0};
    MD_TRY(md_nep_parse(text, path, &header, &nep->numbers, error));
    MD_TRY(find_types(bonded, &header, path, optional, type, error));
    fit_to_species(bonded, &header, type);
    bonded->checksum = checksum_of(&header, nep->numbers);
    return MD_OK;
}

static void destroy(md_bonded *bonded) {
    md_nep *nep = bonded->parameters;
    if (nep)
        free(nep->numbers);
    free(nep);
    free((char *)bonded->text);
}

static const md_named_text NO_BUILTIN[] = {{0}};

const md_bonded_force md_nep_force = {.name = "nep",
                                      .title = "NEP",
                                      .builtin = NO_BUILTIN,
                                      .load = load,
                                      .destroy = destroy,
                                      .switching_region = switching_region,
                                      .honeycomb_bond = md_search_honeycomb_bond,
                                      .reference_system = md_nep_reference};
