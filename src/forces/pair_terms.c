#define MD_DOUBLE 1
#include "forces/pair_terms.h"

#include "base/memory.h"
#include "forces/pair_table.h"
#include "model/elements.h"

static md_pair_term term_of(const md_pair_settings *keys, int force, int a, int b) {
    md_pair_term pair = {.term = {force, .atomic_number = {keys->elements[0], keys->elements[1]}},
                         .species = {a < b ? a : b, a < b ? b : a},
                         .between_layers = keys->between == MD_BETWEEN_LAYERS};
    memcpy(pair.term.parameter, keys->parameter[force], sizeof pair.term.parameter);
    memcpy(pair.coefficient, pair.term.parameter, sizeof pair.term.parameter);
    if (md_radial_forces[force]->derive)
        md_radial_forces[force]->derive(&pair.term, pair.coefficient);
    pair.shift =
        md_pair_formula(force, pair.coefficient, md_force_term_cutoff(&pair.term), &(double){0});
    return pair;
}

/* The order of the terms, and so each bit of their sum, does not depend on that of the config. */
static int compare_terms(const md_pair_term *a, const md_pair_term *b) {
    for (int k = 0; k < 2; k++)
        if (a->species[k] != b->species[k])
            return a->species[k] - b->species[k];
    return strcmp(md_radial_forces[a->term.force]->name, md_radial_forces[b->term.force]->name);
}

static md_status insert(md_pair_terms *terms, md_pair_term added, const md_config_group *section,
                        md_error *error) {
    int k = terms->count++;
    for (; k > 0 && compare_terms(&terms->item[k - 1], &added) > 0; k--)
        terms->item[k] = terms->item[k - 1];
    terms->item[k] = added;
    if (k > 0 && compare_terms(&terms->item[k - 1], &added) == 0)
        return md_config_group_refuse(section, md_radial_forces[added.term.force]->name, error,
                                      "an earlier pair gives %s and %s this force already",
                                      md_element_symbol(added.term.atomic_number[0]),
                                      md_element_symbol(added.term.atomic_number[1]));

    md_pair_cutoffs *cutoffs = &terms->cutoffs;
    int a = added.species[0], b = added.species[1];
    for (int same_layer = 0; same_layer < (added.between_layers ? 1 : 2); same_layer++)
        cutoffs->cutoff[a][b][same_layer] = cutoffs->cutoff[b][a][same_layer] =
            fmax(cutoffs->cutoff[a][b][same_layer], md_force_term_cutoff(&added.term));
    cutoffs->longest = fmax(cutoffs->longest, md_force_term_cutoff(&added.term));
    terms->uses_layers |= added.between_layers;
    return MD_OK;
}

md_status md_pair_terms_create(md_pair_terms *terms, const md_potential_settings *keys,
                               const md_elements *elements, const md_config *config,
                               md_error *error) {
    *terms = (md_pair_terms){0};
    MD_TRY(MD_ALLOCATE(terms->item, keys->pair_count * MD_RADIAL_FORCE_END, error));
    for (int p = 0; p < keys->pair_count; p++) {
        const md_pair_settings *pair = &keys->pairs[p];
        md_config_group section =
            md_config_group_enter(&(md_config_group){config, "potential"}, "pairs.[%d]", p);
        int a = md_elements_find(elements, pair->elements[0]),
            b = md_elements_find(elements, pair->elements[1]);
        for (int f = MD_NO_FORCE + 1; f < MD_RADIAL_FORCE_END && a >= 0 && b >= 0; f++)
            if (md_config_group_has(&section, md_radial_forces[f]->name))
                MD_TRY(insert(terms, term_of(pair, f, a, b), &section, error));
    }
    return MD_OK;
}

void md_pair_terms_destroy(md_pair_terms *terms) {
    free(terms->item);
    *terms = (md_pair_terms){0};
}
