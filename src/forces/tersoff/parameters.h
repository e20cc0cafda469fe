/* Tersoff parameters for the elements of one system. docs/methods.md has the equations. */
#ifndef MD_FORCES_TERSOFF_PARAMETERS_H
#define MD_FORCES_TERSOFF_PARAMETERS_H

#include "model/system.h"

/* One line of a LAMMPS .tersoff file, for the bond i-j under the influence of k. The two-body and
 * bond-order parameters of i-j are those of the entry (i, j, j). */
typedef struct {
    double m, gamma, lambda3, c, d, h, n, beta, lambda2, B, R, D, lambda1, A;
} md_tersoff_entry;

typedef struct {
    md_elements elements;
    unsigned species; /* a bit for each species that the file has. The others have no bonds */
    md_tersoff_entry *entries; /* [i][j][k], by species */
    double cutoff;             /* the largest R + D */
    char *text;                /* the file that it came from, with its citation */
} md_tersoff;

static inline const md_tersoff_entry *md_tersoff_at(const md_tersoff *potential, int i, int j,
                                                    int k) {
    int count = potential->elements.count;
    return &potential->entries[(i * count + j) * count + k];
}

static inline bool md_tersoff_has(const md_tersoff *potential, int species) {
    return potential->species >> species & 1;
}

/* Moves the start of the switching region to `inner` and keeps its end, in each entry whose region
 * contains that distance. Returns false if none does. */
bool md_tersoff_raise_inner_cutoff(md_tersoff *potential, double inner);

void md_tersoff_destroy(md_tersoff *potential);

#endif
