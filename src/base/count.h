/* Counts of things that share work: threads, workers, jobs on a GPU. */
#ifndef MD_BASE_COUNT_H
#define MD_BASE_COUNT_H

/* The nearest count from 1 to `most`. */
static inline int md_clamp_count(int value, int most) {
    return value < 1 ? 1 : value > most ? most : value;
}

#endif
