/* Which pairs a list for pair forces holds. Atoms that no term joins are left out of it. */
#ifndef MD_NEIGHBORS_PAIR_CUTOFFS_H
#define MD_NEIGHBORS_PAIR_CUTOFFS_H

#include "base/limits.h"
#include "neighbors/criterion.h"

/* In angstrom. A pair list is costly to build, so its skin is wider than the bonded list's. */
#define MD_PAIR_SKIN 2.0

typedef struct {
    double longest;
    double cutoff[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS][2]; /* [species][species][same layer], or 0 */
} md_pair_cutoffs;

/* Whether a list holds a pair that is now at the vector d. The criterion's cutoff stands for the
 * longest one, and is greater if the cell may shrink. */
MD_INLINE bool md_pair_cutoffs_include(const md_pair_cutoffs *cutoffs,
                                       const md_list_criterion *criterion, int species, int other,
                                       bool same_layer, const double d[3]) {
    double cutoff = cutoffs->cutoff[species][other][same_layer];
    double range = cutoff / cutoffs->longest * criterion->cutoff + criterion->skin;
    return cutoff > 0 && md_dot(d, d) < range * range;
}

#endif
