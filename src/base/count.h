/* Arithmetic on counts, as of steps, threads or jobs. */
#ifndef MD_BASE_COUNT_H
#define MD_BASE_COUNT_H

#include <stdint.h>

static inline int64_t md_min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* The nearest count from 1 to `most`. */
static inline int md_clamp_count(int value, int most) {
    return value < 1 ? 1 : value > most ? most : value;
}

#endif
