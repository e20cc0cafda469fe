#include "neighbors/host_bins.h"

#include "base/memory.h"

#include <string.h>

md_status md_host_bins_create(md_host_bins *host, int count, md_error *error) {
    *host = (md_host_bins){0};
    for (int c = 0; c < 3; c++)
        MD_TRY(MD_ALLOCATE(host->bins.position[c], count, error));
    MD_TRY(MD_ALLOCATE(host->image_flags, count, error));
    MD_TRY(MD_ALLOCATE(host->bins.next, count, error));
    return MD_ALLOCATE(host->bins.head, md_bins_bucket_count(count), error);
}

void md_host_bins_destroy(md_host_bins *host) {
    for (int c = 0; c < 3; c++)
        free(host->bins.position[c]);
    free(host->image_flags);
    free(host->bins.next);
    free(host->bins.head);
    *host = (md_host_bins){0};
}

md_extent md_host_extent(const md_system *system) {
    double samples[3 * MD_EXTENT_SAMPLES];
    for (size_t k = 0; k < MD_EXTENT_SAMPLES; k++)
        md_gather(system->position, md_extent_sample_atom((int)k, system->count), &samples[3 * k]);
    return md_extent_measure(&system->cell, samples);
}

void md_host_bins_fill(md_host_bins *host, const md_system *system, const md_extent *extent,
                       const md_list_criterion *criterion) {
    md_bins *bins = &host->bins;
    md_bins_lay_out(bins, extent, criterion, system->count);
    memset(bins->head, -1, bins->buckets * sizeof *bins->head);
    for (int i = 0; i < system->count; i++) {
        double r[3], shift[3];
        md_gather(system->position, i, r);
        md_bins_wrap(bins, r, host->image_flags[i]);
        md_cell_shift(&system->cell, host->image_flags[i], shift);
        for (int c = 0; c < 3; c++)
            bins->position[c][i] = r[c] - shift[c];
        int64_t bin[3];
        md_bins_locate(bins, i, bin);
        int *head = &bins->head[md_bins_bucket(bins, bin)];
        bins->next[i] = *head;
        *head = i;
    }
}

md_status md_host_bins_within(md_host_bins *host, const md_system *system, double range,
                              md_error *error) {
    MD_TRY(md_host_bins_create(host, system->count, error));
    md_extent extent = md_host_extent(system);
    md_list_criterion criterion = md_list_criterion_isotropic(range, 0);
    md_host_bins_fill(host, system, &extent, &criterion);
    return MD_OK;
}
