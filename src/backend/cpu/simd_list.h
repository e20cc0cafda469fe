/* A neighbour list rearranged for SIMD across atoms.
 *
 * An atom's three nearest neighbours at the build are its main links. The rest are only watched,
 * through coarse positions of one 32-bit word. While none of those is near and the main links are
 * plain bonds, the atom is regular and takes the vector path. */
#ifndef MD_BACKEND_CPU_SIMD_LIST_H
#define MD_BACKEND_CPU_SIMD_LIST_H

#include "neighbors/list.h"

#include <string.h>

enum {
    MD_CPU_TILE = 128, /* consecutive atoms */
    MD_CPU_FIELD_BITS = 10,
    MD_QUANTISED_PER_ANGSTROM = 64,
};

/* Each entry of the list has a place in the array of gradients dU_i/dr_ij. Main link k of atom i
 * has the place 3 * k rows and i columns into its tile's block, and the components follow each
 * other at MD_CPU_TILE. Other entries have places after all tiles, with the same stride. */
typedef struct {
    int atom[3][MD_CPU_TILE];       /* the atom itself, if it has too few neighbours */
    uint32_t image[3][MD_CPU_TILE]; /* three signed fields */
    int back[3][MD_CPU_TILE];       /* the place of the same link from its other end */
} md_cpu_nearest_three;

typedef struct {
    int atom[MD_CPU_TILE];
    uint32_t shift[MD_CPU_TILE]; /* coarse */
} md_cpu_outer_row;

typedef struct {
    int index, back;
    bool is_bond; /* kept up only for an irregular atom */
} md_cpu_entry;

typedef struct {
    int tiles;
    md_cpu_nearest_three *nearest_three; /* [tile] */
    size_t *first_row;                   /* [tile + 1] */
    md_cpu_outer_row *rows;
    md_cpu_entry *entries; /* beside the list's */
    size_t row_capacity, entry_capacity;
    size_t gradient_count;
} md_cpu_simd_list;

/* Starts from zeros, or from the last build. Destroy the links after a failure too. */
md_status md_cpu_simd_list_build(md_cpu_simd_list *simd, const md_list *list,
                                 const md_system *system, md_error *error);
void md_cpu_simd_list_destroy(md_cpu_simd_list *simd);

static inline int md_cpu_nearest_index(int atom, int k) {
    return (atom / MD_CPU_TILE * 3 + k) * 3 * MD_CPU_TILE + atom % MD_CPU_TILE;
}

/* Field k of a word, with its sign. */
MD_INLINE int md_cpu_field(uint32_t word, int k) {
    return (int32_t)(word << (32 - MD_CPU_FIELD_BITS * (k + 1))) >> (32 - MD_CPU_FIELD_BITS);
}

/* Coordinate c's field of a coarse word. It wraps, which can only make a pair look nearer. */
MD_INLINE uint32_t md_cpu_quantised(double x, int c) {
    double rounded =
        x * MD_QUANTISED_PER_ANGSTROM + 0x1.8p52; /* leaves the integer in the low bits */
    uint64_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return ((uint32_t)bits & ((1U << MD_CPU_FIELD_BITS) - 1)) << MD_CPU_FIELD_BITS * c;
}

#endif
