/* The order of neighbours in the host's lists. */
#ifndef MD_NEIGHBORS_ORDER_H
#define MD_NEIGHBORS_ORDER_H

#include "neighbors/list.h"

/* For qsort: by atom and then by image. Forces are therefore summed in the same order whenever a
 * list was built, and give the same bits. */
static inline int md_neighbor_compare(const void *a, const void *b) {
    const md_neighbor *x = a, *y = b;
    if (x->atom != y->atom)
        return x->atom < y->atom ? -1 : 1;
    for (int k = 0; k < 3; k++)
        if (x->image[k] != y->image[k])
            return x->image[k] < y->image[k] ? -1 : 1;
    return 0;
}

#endif
