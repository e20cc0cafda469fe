#include "forces/potential.h"

#include "model/elements.h"

#include <string.h>

/* In angstrom. Layers that attract each other lie about 3.4 apart, whatever the cutoff. */
static const double WIDEST_CONTACT = 6;

/* In angstrom. A force that holds layers together attracts at this distance. */
static const double ACROSS_LAYERS = 4.5;

static void destroy_bonded(md_bonded *bonded) {
    if (bonded->force)
        bonded->force->destroy(bonded);
    *bonded = (md_bonded){0};
}

static unsigned species_in_pairs(const md_potential_settings *keys, const md_elements *elements) {
    unsigned named = 0;
    for (int k = 0; k < 2 * keys->pair_count; k++) {
        int species = md_elements_find(elements, keys->pairs[k / 2].elements[k % 2]);
        named |= species >= 0 ? 1U << species : 0;
    }
    return named;
}

md_status md_potential_load_bonded(md_potential *potential, const md_potential_settings *keys,
                                   const md_elements *elements, const md_config *config,
                                   md_error *error) {
    md_bonded *bonded = &potential->bonded;
    if (memcmp(&bonded->elements, elements, sizeof *elements) == 0)
        return MD_OK;
    destroy_bonded(bonded);
    *bonded = (md_bonded){.force = md_bonded_forces[keys->bonded], .elements = *elements};
    md_config_group key =
        md_config_group_enter(&(md_config_group){config, "potential"}, "%s", bonded->force->name);
    return md_config_locate_error(config, key.path,
                                  bonded->force->load(bonded, keys->source[keys->bonded],
                                                      keys->labels,
                                                      species_in_pairs(keys, elements), error),
                                  error);
}

/* The interlayer force acts on the elements of the bonded force. Its file may lack one that a pair
 * force joins to such an element, as in a substrate. */
static md_status load_interlayer(md_potential *potential, const md_interlayer_settings *keys,
                                 const md_config *config, md_error *error) {
    if (!keys->source[keys->force])
        return MD_OK;
    const md_bonded *bonded = &potential->bonded;
    unsigned optional = 0;
    for (int t = 0; t < potential->pairs.count; t++) {
        const int *species = potential->pairs.item[t].species;
        if (md_bonded_sees(bonded, species[0]) && md_bonded_sees(bonded, species[1]))
            optional |= 1U << species[0] | 1U << species[1];
    }
    md_config_group key = md_config_group_enter(&(md_config_group){config, "potential.interlayer"},
                                                "%s", md_interlayer_forces[keys->force]->name);
    return md_config_locate_error(config, key.path,
                                  md_interlayer_load(&potential->interlayer, keys,
                                                     &bonded->elements, bonded->species, optional,
                                                     error),
                                  error);
}

static md_status raise_inner_cutoff(md_bonded *bonded, double inner, md_error *error) {
    if (!bonded->force->raise_inner_cutoff)
        return MD_REFUSE(error, "%s has no inner cutoff. Remove this key", bonded->force->title);
    return bonded->force->raise_inner_cutoff(bonded, inner, error);
}

md_status md_potential_load(md_potential *potential, const md_potential_settings *keys,
                            const md_system *system, const md_config *config, md_error *error) {
    md_bonded *bonded = &potential->bonded;
    MD_TRY(md_potential_load_bonded(potential, keys, &system->elements, config, error));
    if (!isnan(keys->inner_cutoff))
        MD_TRY(md_config_locate_error(config, "potential.inner_cutoff",
                                      raise_inner_cutoff(bonded, keys->inner_cutoff, error),
                                      error));
    MD_TRY(md_pair_terms_create(&potential->pairs, keys, &system->elements, config, error));
    MD_TRY(load_interlayer(potential, &keys->interlayer, config, error));
    return md_walls_create(&potential->walls, keys, system, config, error);
}

void md_potential_destroy(md_potential *potential) {
    destroy_bonded(&potential->bonded);
    md_interlayer_destroy(&potential->interlayer);
    md_pair_terms_destroy(&potential->pairs);
}

static bool interact(const md_potential *potential, int a, int b) {
    return (md_bonded_sees(&potential->bonded, a) && md_bonded_sees(&potential->bonded, b)) ||
           potential->pairs.cutoffs.cutoff[a][b][false] > 0;
}

void md_potential_warn_of_omissions(const md_potential *potential,
                                    const md_potential_settings *keys, const md_system *system,
                                    const md_options *options) {
    if (potential->bonded.warning)
        md_warn(options, "%s: %s", keys->source[keys->bonded], potential->bonded.warning);

    const md_elements *elements = &system->elements;
    int atoms[MD_MAX_ELEMENTS] = {0};
    for (int i = 0; i < system->count; i++)
        atoms[system->species[i]]++;
    char names[MD_MAX_ELEMENTS * MD_MAX_ELEMENTS * 8] = "";
    for (int a = 0; a < elements->count; a++)
        for (int b = a; b < elements->count; b++)
            if (atoms[a] > 0 && atoms[b] > (a == b) && !interact(potential, a, b))
                snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s-%s",
                         *names ? ", " : "", md_element_symbol(elements->number[a]),
                         md_element_symbol(elements->number[b]));
    if (*names)
        md_warn(options,
                "these elements do not interact, since potential.pairs has no term for them: %s",
                names);

    for (int p = 0; p < keys->pair_count; p++) {
        const int *number = keys->pairs[p].elements;
        int absent = md_elements_find(elements, number[0]) < 0 ? number[0] : number[1];
        if (md_elements_find(elements, absent) < 0)
            md_warn(options, "potential.pairs.[%d] has no effect, since the structure has no %s", p,
                    md_element_symbol(absent));
    }
}

double md_potential_bond_range(const md_potential *potential) {
    const md_bonded *bonded = &potential->bonded;
    int hydrogen = md_elements_find(&bonded->elements, MD_HYDROGEN);
    unsigned heavy = bonded->species & ~(hydrogen < 0 ? 0 : 1U << hydrogen);
    unsigned species = heavy ? heavy : bonded->species;
    double range = 0;
    for (int k = 0; species && k < bonded->elements.count; k++)
        range = fmax(range, md_bonded_switching_region(bonded, __builtin_ctz(species), k).middle);
    return range;
}

double md_potential_abrupt_cutoff(const md_potential *potential) {
    const md_bonded *bonded = &potential->bonded;
    for (int k = 0; k < bonded->elements.count; k++)
        if (md_bonded_sees(bonded, k) && md_bonded_switching_region(bonded, k, k).half_width == 0)
            return md_bonded_switching_region(bonded, k, k).middle;
    return 0;
}

double md_potential_narrowest_switching(const md_potential *potential) {
    const md_bonded *bonded = &potential->bonded;
    double narrowest = INFINITY;
    for (int a = 0; a < bonded->elements.count && bonded->force->raise_inner_cutoff; a++)
        for (int b = 0; b < bonded->elements.count; b++) {
            double width = 2 * md_bonded_switching_region(bonded, a, b).half_width;
            if (md_bonded_sees(bonded, a) && md_bonded_sees(bonded, b) && width > 0)
                narrowest = fmin(narrowest, width);
        }
    return narrowest;
}

double md_potential_widest_gap(const md_potential *potential) {
    double range = fmax(potential->bonded.range, potential->pairs.cutoffs.longest);
    range = fmax(range, potential->interlayer.cutoff);
    return fmax(potential->bonded.cutoff, fmin(range, WIDEST_CONTACT));
}

double md_potential_force_constant_range(const md_potential *potential) {
    double through_normal = potential->interlayer.cutoff + potential->interlayer.normal_cutoff;
    return fmax(fmax(potential->bonded.force_constant_range, potential->pairs.cutoffs.longest),
                through_normal);
}

bool md_potential_binds_layers(const md_potential *potential) {
    if (md_potential_has_interlayer(potential) ||
        potential->bonded.range > fmax(potential->bonded.cutoff, ACROSS_LAYERS))
        return true;
    for (int t = 0; t < potential->pairs.count; t++) {
        const md_pair_term *pair = &potential->pairs.item[t];
        double derivative = 0;
        md_radial_forces[pair->term.force]->reference(&pair->term, ACROSS_LAYERS, &derivative);
        if (md_bonded_sees(&potential->bonded, pair->species[0]) &&
            md_bonded_sees(&potential->bonded, pair->species[1]) && derivative > 0 &&
            md_force_term_cutoff(&pair->term) > ACROSS_LAYERS)
            return true;
    }
    return false;
}
