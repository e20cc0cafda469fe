/* Forms clusters by bisecting the atoms, and searches the bins once for each cluster. */
#include "neighbors/clusters.h"

#include "base/memory.h"
#include "neighbors/order.h"

#include <string.h>

/* In angstrom. In a gas, clusters have fewer members rather than grow longer than this. */
static const double LONGEST_SIDE = 12;
static const double ROUNDING_ROOM = 1e-3; /* for distances in fp32 */

/* Reorders the atoms so that the first `wanted` have the lowest x, by Hoare's selection. */
static void select_lowest(int *atom, int count, int wanted, const double *x) {
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = x[atom[wanted]];
        int i = low, j = high;
        while (i <= j) {
            while (x[atom[i]] < pivot)
                i++;
            while (x[atom[j]] > pivot)
                j--;
            if (i <= j) {
                int swapped = atom[i];
                atom[i++] = atom[j];
                atom[j--] = swapped;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
}

static double distance2(const md_bins *bins, int atom, const double point[3]) {
    double d[3];
    for (int c = 0; c < 3; c++)
        d[c] = bins->position[c][atom] - point[c];
    return md_dot(d, d);
}

static md_status add_cluster(md_cluster_list *list, int *atom, int count, const double middle[3],
                             md_error *error) {
    const md_bins *bins = &list->host.bins;
    if (list->count == list->capacity) {
        MD_TRY(MD_RESERVE(list->cluster, list->capacity, list->count + 1, error));
        list->cluster[list->count] = (md_cluster){0};
    }
    md_cluster *cluster = &list->cluster[list->count++];
    int centre = 0;
    for (int k = 1; k < count; k++)
        if (distance2(bins, atom[k], middle) < distance2(bins, atom[centre], middle))
            centre = k;
    double origin[3];
    md_gather(bins->position, atom[centre], origin);
    cluster->size = count;
    cluster->radius = 0;
    for (int k = 0; k < MD_CLUSTER; k++) {
        cluster->member[k] = atom[k < count ? (centre + k) % count : centre];
        cluster->radius = fmax(cluster->radius, sqrt(distance2(bins, cluster->member[k], origin)));
    }
    return MD_OK;
}

/* Halves the atoms across the longest side of their bounding box, until they fit a cluster. */
static md_status bisect(md_cluster_list *list, int *atom, int count, md_error *error) {
    double side[3], middle[3];
    int longest = 0;
    for (int c = 0; c < 3; c++) {
        const double *x = list->host.bins.position[c];
        double low = x[atom[0]], high = low;
        for (int k = 1; k < count; k++) {
            low = x[atom[k]] < low ? x[atom[k]] : low;
            high = x[atom[k]] > high ? x[atom[k]] : high;
        }
        side[c] = high - low;
        middle[c] = (low + high) / 2;
        longest = side[c] > side[longest] ? c : longest;
    }
    if (count <= MD_CLUSTER && side[longest] <= LONGEST_SIDE)
        return add_cluster(list, atom, count, middle, error);
    int half = count <= MD_CLUSTER ? count / 2 : (count / MD_CLUSTER + 1) / 2 * MD_CLUSTER;
    select_lowest(atom, count, half, list->host.bins.position[longest]);
    MD_TRY(bisect(list, atom, half, error));
    return bisect(list, atom + half, count - half, error);
}

static int compare_layers(const void *a, const void *b, void *layers) {
    int i = *(const int *)a, j = *(const int *)b;
    const int *layer = layers;
    return layer[i] != layer[j] ? layer[i] - layer[j] : i - j;
}

static md_status form_clusters(md_cluster_list *list, const md_system *system, md_error *error) {
    int atoms = 0, *order = list->order;
    for (int i = 0; i < system->count; i++)
        if (list->species >> system->species[i] & 1)
            order[atoms++] = i;
    if (list->between_layers)
        qsort_r(order, (size_t)atoms, sizeof *order, compare_layers, system->layer);
    list->count = 0;
    for (int first = 0, end = 0; first < atoms; first = end) {
        while (end < atoms &&
               (!list->between_layers || system->layer[order[end]] == system->layer[order[first]]))
            end++;
        MD_TRY(bisect(list, order + first, end - first, error));
    }
    return MD_OK;
}

/* `last` is the image of the last entry. */
static bool append(md_cluster_entries *entries, int last[3], int atom, const int image[3]) {
    md_error unused;
    if (entries->length + 5 > entries->capacity &&
        MD_RESERVE(entries->word, entries->capacity, entries->length + 64, &unused) != MD_OK)
        return false;
    if (memcmp(last, image, 3 * sizeof *image) != 0) {
        entries->word[entries->length++] = MD_NEW_IMAGE;
        for (int k = 0; k < 3; k++)
            entries->word[entries->length++] = last[k] = image[k];
    }
    entries->word[entries->length++] = atom;
    entries->count++;
    return true;
}

/* Returns false if memory ran out. */
static bool sort_entries(md_cluster_entries *entries) {
    md_neighbor *sorted = NULL, entry = {0};
    if (MD_ALLOCATE(sorted, entries->count, &(md_error){0}) != MD_OK)
        return false;
    size_t count = 0;
    for (size_t k = 0; k < entries->length; k++) {
        if (entries->word[k] == MD_NEW_IMAGE) {
            memcpy(entry.image, &entries->word[k + 1], sizeof entry.image);
            k += 4;
        }
        entry.atom = entries->word[k];
        sorted[count++] = entry;
    }
    qsort(sorted, count, sizeof *sorted, md_neighbor_compare);
    entries->length = entries->count = 0;
    bool stored = true;
    int last[3] = {0};
    for (size_t k = 0; k < count && stored; k++)
        stored = append(entries, last, sorted[k].atom, sorted[k].image);
    free(sorted);
    return stored;
}

/* A vector whose true length is that of d in the criterion's norm. */
static void flatten(const md_list_criterion *criterion, const double d[3], float flat[3]) {
    double lost = (1 - criterion->normal_scale) * md_dot(d, criterion->normal);
    for (int c = 0; c < 3; c++)
        flat[c] = (float)(d[c] - lost * criterion->normal[c]);
}

typedef struct {
    float flat[3][MD_CLUSTER]; /* from the first member */
    float range2[2];           /* of the two kinds of entry */
} members;

static members members_of(const md_cluster_list *list, const md_cluster *cluster) {
    members m;
    double *const *x = list->host.bins.position;
    for (int l = 0; l < MD_CLUSTER; l++) {
        double d[3];
        float flat[3];
        for (int c = 0; c < 3; c++)
            d[c] = x[c][cluster->member[l]] - x[c][cluster->member[0]];
        flatten(&list->criterion, d, flat);
        for (int c = 0; c < 3; c++)
            m.flat[c][l] = flat[c];
    }
    m.range2[0] = (float)pow(list->inner_cutoff + list->criterion.skin + ROUNDING_ROOM, 2);
    m.range2[1] = (float)pow(list->criterion.cutoff + list->criterion.skin + ROUNDING_ROOM, 2);
    return m;
}

/* Returns the index of the entries that an atom at `flat` belongs to, or 2 for neither. */
static int classify(const members *m, const float flat[3]) {
    int inner = 0, outer = 0;
#pragma omp simd reduction(| : inner, outer)
    for (int l = 0; l < MD_CLUSTER; l++) {
        float x = flat[0] - m->flat[0][l], y = flat[1] - m->flat[1][l], z = flat[2] - m->flat[2][l];
        inner |= x * x + y * y + z * z < m->range2[0];
        outer |= x * x + y * y + z * z < m->range2[1];
    }
    return inner ? 0 : outer ? 1 : 2;
}

/* Also counts the first member's neighbours, for md_list_criterion_relax. Returns false if memory
 * ran out. */
static bool find_entries(const md_cluster_list *list, const md_system *system, md_cluster *cluster,
                         int64_t *listed, int64_t *near) {
    const members m = members_of(list, cluster);
    int image[2][3] = {{0}};
    for (int kind = 0; kind < 2; kind++)
        cluster->entries[kind].length = cluster->entries[kind].count = 0;
    md_search search = md_search_begin(&list->host.bins, cluster->member[0]);
    bool stored =
        list->between_layers || append(&cluster->entries[0], image[0], search.centre, search.image);
    while (stored && md_search_next(&list->host.bins, &search)) {
        if (!(list->species >> system->species[search.atom] & 1) ||
            (list->between_layers && system->layer[search.atom] == system->layer[search.centre]))
            continue;
        float flat[3];
        flatten(&list->criterion, search.d, flat);
        int kind = classify(&m, flat);
        stored =
            kind == 2 || append(&cluster->entries[kind], image[kind], search.atom, search.image);
        *listed += md_list_criterion_norm2(&list->criterion, search.d) < m.range2[1];
        *near += md_dot(search.d, search.d) < m.range2[1];
    }
    if (list->between_layers)
        return stored && sort_entries(&cluster->entries[0]);
    md_error unused;
    return stored && MD_RESERVE(cluster->mark, cluster->mark_capacity, cluster->entries[0].count,
                                &unused) == MD_OK;
}

md_status md_cluster_list_build(md_cluster_list *list, const md_system *system, int threads,
                                md_error *error) {
    md_extent extent = md_host_extent(system);
    md_list_criterion_fit(&list->criterion, &extent, list->builds++);
    md_host_bins_fill(&list->host, system, &extent, &list->criterion); /* wraps the positions */
    MD_TRY(form_clusters(list, system, error));
    double radius = 0;
    for (size_t k = 0; k < list->count; k++)
        radius = fmax(radius, list->cluster[k].radius);

    int64_t listed = 0, near = 0;
    bool stored = true;
    do {
        md_list_criterion from_centre = list->criterion;
        from_centre.cutoff += radius;
        md_host_bins_fill(&list->host, system, &extent, &from_centre);
        listed = near = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : listed, near) reduction(& : stored)
        for (size_t k = 0; k < list->count; k++)
            stored &= find_entries(list, system, &list->cluster[k], &listed, &near);
    } while (stored && md_list_criterion_relax(&list->criterion, listed, near));
    for (int c = 0; c < 3; c++)
        memcpy(list->build_position[c], system->position[c],
               (size_t)system->count * sizeof(double));
    return stored ? MD_OK : MD_FAIL(error, "out of host memory for a neighbour list");
}

md_status md_cluster_list_allocate(md_cluster_list *list, int count, unsigned species,
                                   md_error *error) {
    *list = (md_cluster_list){.species = species};
    for (int c = 0; c < 3; c++)
        MD_TRY(MD_ALLOCATE(list->build_position[c], count, error));
    MD_TRY(MD_ALLOCATE(list->order, count, error));
    return md_host_bins_create(&list->host, count, error);
}

void md_cluster_list_destroy(md_cluster_list *list) {
    for (size_t k = 0; k < list->capacity; k++) {
        for (int kind = 0; kind < 2; kind++)
            free(list->cluster[k].entries[kind].word);
        free(list->cluster[k].mark);
    }
    free(list->cluster);
    free(list->order);
    for (int c = 0; c < 3; c++)
        free(list->build_position[c]);
    md_host_bins_destroy(&list->host);
    *list = (md_cluster_list){0};
}
