/* The pair forces of a run, sorted by the species that they join. */
#ifndef MD_FORCES_PAIR_TERMS_H
#define MD_FORCES_PAIR_TERMS_H

#include "forces/force.h"
#include "neighbors/pair_cutoffs.h"

typedef struct {
    md_force_term term;
    int species[2];      /* in rising order */
    bool between_layers; /* it leaves out atoms of the same layer */

    /* For the fast backends. */
    double coefficient[MD_MAX_FORCE_COEFFICIENTS];
    double shift; /* V at the cutoff */
} md_pair_term;

typedef struct {
    int count;
    md_pair_term *item; /* those of one pair of species stand together */
    md_pair_cutoffs cutoffs;
    bool uses_layers;
} md_pair_terms;

/* Takes the terms whose two elements the system has. Destroy them after a failure too. */
md_status md_pair_terms_create(md_pair_terms *terms, const md_potential_settings *keys,
                               const md_elements *elements, const md_config *config,
                               md_error *error);
void md_pair_terms_destroy(md_pair_terms *terms);

static inline bool md_pair_term_joins(const md_pair_term *term, int species, int other) {
    return (term->species[0] == species && term->species[1] == other) ||
           (term->species[0] == other && term->species[1] == species);
}

#endif
