/* A neighbour list as an array of pairs, which tests compare with a brute-force search. */
#ifndef MD_NEIGHBORS_PAIRS_H
#define MD_NEIGHBORS_PAIRS_H

#include "neighbors/criterion.h"

typedef struct {
    int from, to; /* in input order */
    double d[3];  /* the vector between them now */
} md_pair;

typedef struct {
    md_list_criterion criterion;
    size_t count;
    md_pair *pair; /* each pair in both directions; the caller frees it */
} md_pairs;

#endif
