/* The cell-binned pair search that the host and the GPU both run.
 *
 * Bins are at least as wide as the list's range. They are hashed into about as many buckets as
 * there are atoms, so empty space costs no memory. Each bucket is a linked list of atoms. */
#ifndef MD_NEIGHBORS_BINS_H
#define MD_NEIGHBORS_BINS_H

#include "neighbors/criterion.h"

typedef struct {
    md_extent extent;
    md_list_criterion criterion;
    double per_unit[3]; /* bins per unit of coordinate; on a periodic axis, their number */
    int reach[3];       /* bins to visit either way: more than 1 only in a thin cell */
    uint32_t stride[3], buckets;

    /* Whoever fills these arrays owns them. */
    double *position[3]; /* moved into the cell by md_bins_wrap */
    int *head;           /* [bucket] its first atom, or -1 */
    int *next;           /* [atom] the next in its bucket, or -1 */
} md_bins;

/* An iterator over the atoms within range of one central atom. The host calls md_search_next until
 * it returns false. The GPU writes out that function's two loops, so that the threads of a warp go
 * from bin to bin together. */
typedef struct {
    int atom;
    int image[3];
    double d[3]; /* from the centre to that image of the atom */

    int centre;
    double origin[3];
    int64_t home[3];
    int offset[3];
    double shift[3];
} md_search;

#ifndef __CUDACC__
/* How many buckets `count` atoms need. */
uint32_t md_bins_bucket_count(int count);

/* Sets all but the three arrays. */
void md_bins_lay_out(md_bins *bins, const md_extent *extent, const md_list_criterion *criterion,
                     int count);
#endif

MD_INLINE double md_bins_coordinate(const md_bins *bins, int axis, const double r[3]) {
    return md_dot(bins->extent.axes.dual[axis], r) - bins->extent.start[axis];
}

/* The whole cells to subtract from r to bring it into the cell. */
MD_INLINE void md_bins_wrap(const md_bins *bins, const double r[3], int cells[3]) {
    for (int k = 0; k < 3; k++)
        cells[k] = bins->extent.cell.periodic[k] ? (int)floor(md_bins_coordinate(bins, k, r)) : 0;
}

MD_INLINE void md_bins_locate(const md_bins *bins, int atom, int64_t bin[3]) {
    double r[3];
    md_gather(bins->position, atom, r);
    for (int k = 0; k < 3; k++) {
        double place = floor(md_bins_coordinate(bins, k, r) * bins->per_unit[k]);
        if (bins->extent.cell.periodic[k]) /* rounding can leave an atom just outside */
            place = fmin(fmax(place, 0.0), bins->per_unit[k] - 1);
        bin[k] = (int64_t)place;
    }
}

MD_INLINE uint32_t md_bins_bucket(const md_bins *bins, const int64_t bin[3]) {
    uint32_t sum = 0;
    for (int k = 0; k < 3; k++)
        sum += (uint32_t)bin[k] * bins->stride[k];
    return sum & (bins->buckets - 1);
}

MD_INLINE md_search md_search_begin(const md_bins *bins, int centre) {
    md_search search;
    search.centre = centre;
    search.atom = -1;
    md_gather(bins->position, centre, search.origin);
    md_bins_locate(bins, centre, search.home);
    for (int k = 0; k < 3; k++) {
        search.offset[k] = -bins->reach[k] - (k == 0);
        search.image[k] = 0;
        search.shift[k] = 0;
    }
    return search;
}

/* Steps to the first atom of the next bin, or to -1 if that is empty. False after the last bin. */
MD_INLINE bool md_search_next_bin(const md_bins *bins, md_search *search) {
    bool carry = true;
    MD_UNROLL
    for (int k = 0; k < 3; k++)
        if (carry) {
            carry = ++search->offset[k] > bins->reach[k];
            if (carry)
                search->offset[k] = -bins->reach[k];
        }
    if (carry)
        return false;

    int64_t bin[3];
    MD_UNROLL
    for (int k = 0; k < 3; k++) {
        int64_t count = (int64_t)bins->per_unit[k];
        bin[k] = search->home[k] + search->offset[k];
        search->image[k] = 0;
        for (; bins->extent.cell.periodic[k] && bin[k] < 0; bin[k] += count)
            search->image[k]--;
        for (; bins->extent.cell.periodic[k] && bin[k] >= count; bin[k] -= count)
            search->image[k]++;
    }
    search->atom = bins->head[md_bins_bucket(bins, bin)];
    if (search->atom >= 0)
        md_cell_shift(&bins->extent.cell, search->image, search->shift);
    return true;
}

/* Sets `d`, and returns whether the search's present atom is a neighbour. */
MD_INLINE bool md_search_in_range(const md_bins *bins, md_search *search) {
    double range = bins->criterion.cutoff + bins->criterion.skin;
    for (int c = 0; c < 3; c++)
        search->d[c] = (bins->position[c][search->atom] - search->origin[c]) + search->shift[c];
    bool itself =
        search->atom == search->centre && !(search->image[0] | search->image[1] | search->image[2]);
    return !itself && md_list_criterion_norm2(&bins->criterion, search->d) < range * range;
}

MD_INLINE bool md_search_next(const md_bins *bins, md_search *search) {
    if (search->atom >= 0)
        search->atom = bins->next[search->atom];
    do
        for (; search->atom >= 0; search->atom = bins->next[search->atom])
            if (md_search_in_range(bins, search))
                return true;
    while (md_search_next_bin(bins, search));
    return false;
}

#endif
