#include "backend/cpu/simd_list.h"

#include "base/memory.h"

enum { FIELD_MASK = (1 << MD_CPU_FIELD_BITS) - 1, LARGEST_IMAGE = FIELD_MASK / 2 };

/* Quantised shifts for an outer-list entry that pairs an atom with itself. With FAR the pair never
 * looks near, and with NEAR it always does. */
static const uint32_t FAR =
    LARGEST_IMAGE * (1U | 1U << MD_CPU_FIELD_BITS | 1U << 2 * MD_CPU_FIELD_BITS);
static const uint32_t NEAR = 0;

static size_t listed(const md_list *list, int i) {
    return list->first[i + 1] - list->first[i];
}

static bool image_fits(const md_neighbor *neighbor) {
    const int *image = neighbor->image;
    return (abs(image[0]) | abs(image[1]) | abs(image[2])) <= LARGEST_IMAGE;
}

/* Sets nearest[] to the entries of the three nearest neighbours, or to SIZE_MAX. */
static void find_nearest(const md_list *list, const md_system *system, int i, size_t nearest[3]) {
    double length2[3] = {INFINITY, INFINITY, INFINITY};
    nearest[0] = nearest[1] = nearest[2] = SIZE_MAX;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        double d[3];
        md_neighbor_vector(system, i, &list->neighbors[entry], d);
        int longest = length2[1] > length2[0];
        longest = length2[2] > length2[longest] ? 2 : longest;
        if (md_dot(d, d) < length2[longest]) {
            length2[longest] = md_dot(d, d);
            nearest[longest] = entry;
        }
    }
}

static void set_outer_entry(md_cpu_outer_row *row, int i, int atom, uint32_t shift) {
    row->atom[i % MD_CPU_TILE] = atom;
    row->shift[i % MD_CPU_TILE] = shift;
}

static uint32_t quantised_shift(const md_cell *cell, const md_neighbor *neighbor) {
    double shift[3];
    md_cell_shift(cell, neighbor->image, shift);
    return md_cpu_quantised(shift[0], 0) | md_cpu_quantised(shift[1], 1) |
           md_cpu_quantised(shift[2], 2);
}

/* If the image of one of the nearest three does not fit its bit field, the atom takes the general
 * path until the next build. */
static void arrange_atom(md_cpu_simd_list *simd, const md_list *list, const md_system *system,
                         int i) {
    int tile = i / MD_CPU_TILE, lane = i % MD_CPU_TILE, k = 0;
    md_cpu_nearest_three *nearest_three = &simd->nearest_three[tile];
    md_cpu_outer_row *row = &simd->rows[simd->first_row[tile]];
    size_t nearest[3];
    find_nearest(list, system, i, nearest);
    bool fits = true;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        const md_neighbor *neighbor = &list->neighbors[entry];
        if (entry != nearest[0] && entry != nearest[1] && entry != nearest[2]) {
            size_t block = 3 * (size_t)simd->tiles + entry / MD_CPU_TILE;
            simd->entries[entry].index = (int)(block * 3 * MD_CPU_TILE + entry % MD_CPU_TILE);
            set_outer_entry(row++, i, neighbor->atom, quantised_shift(&system->cell, neighbor));
            continue;
        }
        fits &= image_fits(neighbor);
        simd->entries[entry].index = md_cpu_nearest_index(i, k);
        nearest_three->atom[k][lane] = neighbor->atom;
        nearest_three->image[k][lane] = 0;
        for (int c = 0; c < 3; c++)
            nearest_three->image[k][lane] |= ((uint32_t)neighbor->image[c] & FIELD_MASK)
                                             << MD_CPU_FIELD_BITS * c;
        k++;
    }
    for (; k < 3; k++) {
        nearest_three->atom[k][lane] = i;
        nearest_three->image[k][lane] = 0;
        nearest_three->back[k][lane] = md_cpu_nearest_index(i, k);
    }
    while (row < &simd->rows[simd->first_row[tile + 1]])
        set_outer_entry(row++, i, i, FAR);
    if (!fits)
        set_outer_entry(&simd->rows[simd->first_row[tile]], i, i, NEAR);
}

static bool is_reverse(const md_neighbor *back, int i, const md_neighbor *forth) {
    return back->atom == i && back->image[0] == -forth->image[0] &&
           back->image[1] == -forth->image[1] && back->image[2] == -forth->image[2];
}

static void find_reverse_entries(md_cpu_simd_list *simd, const md_list *list, int i) {
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        size_t back = list->first[list->neighbors[entry].atom];
        while (!is_reverse(&list->neighbors[back], i, &list->neighbors[entry]))
            back++;
        md_cpu_entry *forth = &simd->entries[entry];
        forth->back = simd->entries[back].index;
        for (int k = 0; k < 3; k++)
            if (forth->index == md_cpu_nearest_index(i, k))
                simd->nearest_three[i / MD_CPU_TILE].back[k][i % MD_CPU_TILE] = forth->back;
    }
}

/* Every tile gets at least one row. */
static void count_rows(md_cpu_simd_list *simd, const md_list *list, int count) {
    for (int tile = 0; tile < simd->tiles; tile++) {
        size_t longest = 4;
        for (int i = tile * MD_CPU_TILE; i < count && i < (tile + 1) * MD_CPU_TILE; i++)
            longest = listed(list, i) > longest ? listed(list, i) : longest;
        simd->first_row[tile + 1] = simd->first_row[tile] + longest - 3;
    }
}

md_status md_cpu_simd_list_build(md_cpu_simd_list *simd, const md_list *list,
                                 const md_system *system, md_error *error) {
    int count = system->count;
    size_t entries = list->first[count];
    if (!simd->nearest_three) {
        simd->tiles = (count - 1) / MD_CPU_TILE + 1;
        MD_TRY(MD_ALLOCATE(simd->nearest_three, simd->tiles, error));
        MD_TRY(MD_ALLOCATE(simd->first_row, simd->tiles + 1, error));
    }
    simd->gradient_count = (3 * (size_t)simd->tiles + entries / MD_CPU_TILE + 1) * 3 * MD_CPU_TILE;
    if (simd->gradient_count > INT32_MAX)
        return MD_FAIL(error,
                       "%d atoms with %zu neighbours are over the cpu backend's limit: use a GPU",
                       count, entries);
    count_rows(simd, list, count);
    MD_TRY(MD_RESERVE(simd->rows, simd->row_capacity, simd->first_row[simd->tiles], error));
    MD_TRY(MD_RESERVE(simd->entries, simd->entry_capacity, entries, error));
#pragma omp parallel num_threads(list->threads)
    {
#pragma omp for
        for (int i = 0; i < count; i++)
            arrange_atom(simd, list, system, i);
#pragma omp for
        for (int i = 0; i < count; i++)
            find_reverse_entries(simd, list, i);
    }
    return MD_OK;
}

void md_cpu_simd_list_destroy(md_cpu_simd_list *simd) {
    free(simd->nearest_three);
    free(simd->first_row);
    free(simd->rows);
    free(simd->entries);
    *simd = (md_cpu_simd_list){0};
}
