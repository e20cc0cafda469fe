/* Builds a neighbour list in two passes over the bins. The first counts each atom's neighbours, and
 * the second stores them, so each thread writes its own rows and no row has to grow. */
#include "neighbors/list.h"

#include "base/memory.h"
#include "neighbors/order.h"

#include <string.h>

/* Moves the search on to the next neighbour that the list should hold. Returns false at the end. */
static bool next_neighbor(const md_list *list, const md_system *system, md_search *search) {
    int i = search->centre;
    while (md_search_next(&list->host.bins, search)) {
        if (list->within_layers && system->layer[i] != system->layer[search->atom])
            continue;
        if (!list->cutoffs ||
            md_pair_cutoffs_include(list->cutoffs, &list->criterion, system->species[i],
                                    system->species[search->atom],
                                    system->layer[i] == system->layer[search->atom], search->d))
            return true;
    }
    return false;
}

/* Sets `first`, and returns how many of the pairs are within cutoff + skin in true distance. */
static int64_t count_neighbors(md_list *list, const md_system *system) {
    int count = system->count;
    double range = list->criterion.cutoff + list->criterion.skin;
    int64_t near = 0;
#pragma omp parallel for num_threads(list->threads) reduction(+ : near)
    for (int i = 0; i < count; i++) {
        size_t found = 0;
        md_search search = md_search_begin(&list->host.bins, i);
        for (; next_neighbor(list, system, &search); found++)
            near += md_dot(search.d, search.d) < range * range;
        list->first[i + 1] = found;
    }
    for (int i = 0; i < count; i++)
        list->first[i + 1] += list->first[i];
    return near;
}

static void store_neighbors(md_list *list, const md_system *system) {
#pragma omp parallel for num_threads(list->threads)
    for (int i = 0; i < system->count; i++) {
        md_neighbor *row = &list->neighbors[list->first[i]];
        size_t found = 0;
        md_search search = md_search_begin(&list->host.bins, i);
        for (; next_neighbor(list, system, &search); found++) {
            row[found].atom = search.atom;
            md_host_bins_image(&list->host, &search, row[found].image);
        }
        qsort(row, found, sizeof *row, md_neighbor_compare);
    }
}

md_status md_list_build(md_list *list, const md_system *system, md_error *error) {
    md_extent extent = md_host_extent(system);
    if (list->adapt)
        md_list_criterion_fit(&list->criterion, &extent, list->builds);
    int64_t near = 0;
    /* If the normal scale lets in too many distant pairs, raise it and count again. */
    do {
        md_host_bins_fill(&list->host, system, &extent, &list->criterion);
        near = count_neighbors(list, system);
    } while (md_list_criterion_relax(&list->criterion, (int64_t)list->first[system->count], near));
    MD_TRY(MD_RESERVE(list->neighbors, list->capacity, list->first[system->count], error));
    store_neighbors(list, system);
    for (int c = 0; c < 3; c++)
        memcpy(list->build_position[c], system->position[c],
               (size_t)system->count * sizeof(double));
    list->builds++;
    return MD_OK;
}

md_status md_list_allocate(md_list *list, int count, bool adapt, int threads, md_error *error) {
    *list = (md_list){.adapt = adapt, .threads = threads};
    for (int c = 0; c < 3; c++)
        MD_TRY(MD_ALLOCATE(list->build_position[c], count, error));
    MD_TRY(MD_ALLOCATE(list->first, count + 1, error));
    return md_host_bins_create(&list->host, count, error);
}

md_status md_list_within(md_list *list, const md_system *system, double range, md_error *error) {
    MD_TRY(md_list_allocate(list, system->count, false, 1, error));
    list->criterion = md_list_criterion_isotropic(range, 0);
    return md_list_build(list, system, error);
}

bool md_list_skin_exceeded(const md_list *list, const md_system *system) {
    /* On the reference backend a shrinking cell uses up the skin, which may then be negative. */
    bool exceeded = list->criterion.skin < 0;
    for (int i = 0; i < system->count && !exceeded; i++) {
        double moved[3];
        for (int c = 0; c < 3; c++)
            moved[c] = system->position[c][i] - list->build_position[c][i];
        exceeded = md_list_criterion_exceeded(&list->criterion, moved);
    }
    return exceeded;
}

md_status md_list_mean_length(md_list list, const md_system *system, double *mean,
                              md_error *error) {
    md_status status =
        md_host_bins_within(&list.host, system, list.criterion.cutoff + list.criterion.skin, error);
    *mean = 0;
    for (int k = 0; k < MD_EXTENT_SAMPLES && status == MD_OK; k++) {
        md_search search =
            md_search_begin(&list.host.bins, md_extent_sample_atom(k, system->count));
        while (next_neighbor(&list, system, &search))
            *mean += 1.0 / MD_EXTENT_SAMPLES;
    }
    md_list_destroy(&list);
    return status;
}

void md_list_destroy(md_list *list) {
    for (int c = 0; c < 3; c++)
        free(list->build_position[c]);
    free(list->first);
    free(list->neighbors);
    md_host_bins_destroy(&list->host);
    *list = (md_list){0};
}

md_status md_list_pairs(const md_list *list, const md_system *system, md_pairs *pairs,
                        md_error *error) {
    pairs->criterion = list->criterion;
    pairs->count = list->first[system->count];
    MD_TRY(MD_ALLOCATE(pairs->pair, pairs->count, error));
    for (int i = 0; i < system->count; i++)
        for (size_t k = list->first[i]; k < list->first[i + 1]; k++) {
            pairs->pair[k] = (md_pair){.from = i, .to = list->neighbors[k].atom};
            md_neighbor_vector(system, i, &list->neighbors[k], pairs->pair[k].d);
        }
    return MD_OK;
}
