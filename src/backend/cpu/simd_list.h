/* A neighbour list rearranged for Tersoff's potential, with SIMD across atoms.
 *
 * Each atom keeps its nearest three neighbours at the build apart from the rest, which form the
 * outer list. Outer pairs are only checked for distance, with quantised positions of 32 bits. While
 * no outer pair is near the cutoff and none of the nearest three is in the switching region, the
 * atom takes the three-bond path, in SIMD. Otherwise it takes the general path. */
#ifndef MD_BACKEND_CPU_SIMD_LIST_H
#define MD_BACKEND_CPU_SIMD_LIST_H

#include "backend/cpu/atoms.h"

#include <string.h>

enum {
    MD_CPU_FIELD_BITS = 10,
    MD_QUANTISED_PER_ANGSTROM = 64,
};

/* Each entry of the list has an index into the array of gradients dU_i/dr_ij, and the three
 * components lie MD_CPU_TILE apart. For neighbour k of an atom's nearest three, the index is in row
 * 3 k of the tile's block, in the atom's column. Outer entries come after all the tiles. */
typedef struct {
    int atom[3][MD_CPU_TILE];       /* the atom itself, if it has too few neighbours */
    uint32_t image[3][MD_CPU_TILE]; /* three signed bit fields */
    int back[3][MD_CPU_TILE];       /* the index of the same pair from its other end */
} md_cpu_nearest_three;

typedef struct {
    int atom[MD_CPU_TILE];
    uint32_t shift[MD_CPU_TILE]; /* quantised */
} md_cpu_outer_row;

typedef struct {
    int index, back;
    bool is_bond; /* up to date only for a general-path atom */
} md_cpu_entry;

typedef struct {
    int tiles;
    md_cpu_nearest_three *nearest_three; /* [tile] */
    size_t *first_row;                   /* [tile + 1] */
    md_cpu_outer_row *rows;
    md_cpu_entry *entries; /* one for each entry of the md_list */
    size_t row_capacity, entry_capacity;
    size_t gradient_count;
} md_cpu_simd_list;

/* `simd` starts as zeros, or holds the last build. Destroy it after a failure too. */
md_status md_cpu_simd_list_build(md_cpu_simd_list *simd, const md_list *list,
                                 const md_system *system, md_error *error);
void md_cpu_simd_list_destroy(md_cpu_simd_list *simd);

static inline int md_cpu_nearest_index(int atom, int k) {
    return (atom / MD_CPU_TILE * 3 + k) * 3 * MD_CPU_TILE + atom % MD_CPU_TILE;
}

/* Returns bit field k of a packed 32-bit value, with its sign. */
MD_INLINE int md_cpu_field(uint32_t packed, int k) {
    return (int32_t)(packed << (32 - MD_CPU_FIELD_BITS * (k + 1))) >> (32 - MD_CPU_FIELD_BITS);
}

/* Returns coordinate c's bit field of a quantised position. It wraps, which can only make a pair
 * look nearer. */
MD_INLINE uint32_t md_cpu_quantised(double x, int c) {
    double rounded =
        x * MD_QUANTISED_PER_ANGSTROM + 0x1.8p52; /* leaves the integer in the low bits */
    uint64_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return ((uint32_t)bits & ((1U << MD_CPU_FIELD_BITS) - 1)) << MD_CPU_FIELD_BITS * c;
}

#endif
