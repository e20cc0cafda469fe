/* The device data of a bonded force that is not fused into the step, and the build of its lists. */
#include "backend/cuda/context.h"

#include "base/cuda_limits.h"
#include "base/memory.h"

#include <inttypes.h>

static md_status renew_workspace(md_cuda *self, md_error *error) {
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_WORKSPACE,
                           self->kernels->unfused.workspace_bytes(&self->system), error));
    const md_buffer *buffer = &self->buffers[MD_BUFFER_WORKSPACE];
    self->system.unfused.workspace = buffer->data;
    MD_CUDA_TRY(cudaMemsetAsync(buffer->data, 0, buffer->bytes, self->system.stream));
    return MD_OK;
}

md_status md_cuda_create_unfused(md_cuda *self, const md_bonded *bonded, md_error *error) {
    size_t bytes = self->kernels->unfused.table_bytes;
    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, bytes, error));
    self->host_table = table;
    bool has_clusters = self->kernels->unfused.fill_table(table, bonded);
    MD_TRY(md_cuda_store(self, MD_BUFFER_TABLE, table, bytes, error));
    self->system.unfused =
        (md_gpu_unfused){.species = bonded->species,
                         .has_clusters = has_clusters,
                         .overlaps_launches = self->kernels->unfused.overlaps_launches(),
                         .table = self->buffers[MD_BUFFER_TABLE].data,
                         .host_table = table,
                         .queue_capacity = (size_t)self->system.count};
    return MD_OK;
}

md_status md_cuda_lengthen_queue(md_cuda *self, md_error *error) {
    self->system.unfused.queue_capacity *= 2;
    return renew_workspace(self, error);
}

static md_status reserve_list(md_cuda *self, md_gpu_list_id id, md_error *error) {
    md_gpu_list *list = &self->system.unfused.list[id];
    size_t rows = (size_t)(id == MD_GPU_ATOM_LIST ? self->system.count : self->system.tiles.count);
    size_t entries = rows * (size_t)list->width;
    md_buffer_id buffer = (md_buffer_id)(MD_BUFFER_LISTS + id);
    MD_TRY(md_cuda_reserve(self, buffer,
                           entries * sizeof *list->entry + rows * sizeof *list->length, error));
    list->entry = self->buffers[buffer].data;
    list->length = (int *)(list->entry + entries);
    return MD_OK;
}

static md_status check_range(const md_cuda *self, const md_bins *bins, md_error *error) {
    bool fits = bins->criterion.cutoff + bins->criterion.skin <= MD_CUDA_MAX_PAIR_RANGE;
    for (int k = 0; k < 3; k++)
        fits &= bins->reach[k] < MD_CUDA_MAX_LISTED_IMAGE;
    if (fits)
        return MD_OK;
    return MD_FAIL(error,
                   "at step %" PRId64 " the cell is too thin for the potential's range on the cuda "
                   "backend. Repeat the cell, or divide a compression into several stages",
                   self->base.step);
}

/* Repeats the build until every row fits. The system's criterion is that of the longest list, so
 * only that list may relax it. */
static md_status build_list(md_cuda *self, md_gpu_list_id id, double cutoff,
                            const md_extent *extent, md_error *error) {
    md_gpu_system *system = &self->system;
    md_gpu_list *list = &system->unfused.list[id];
    md_gpu_list_stats *stats = &self->host->list_stats, *on_device = &self->device->list_stats;
    for (;;) {
        md_list_criterion criterion = system->criterion;
        criterion.cutoff = cutoff / system->minimum_stretch;
        md_bins bins = md_cuda_bins(self, extent, &criterion);
        MD_TRY(check_range(self, &bins, error));
        MD_TRY(reserve_list(self, id, error));
        MD_CUDA_TRY(cudaMemsetAsync(on_device, 0, sizeof *on_device, system->stream));
        MD_CUDA_TRY(self->kernels->fill_bins(system, &bins));
        MD_CUDA_TRY(self->kernels->unfused.build_list[id](system, &bins, on_device));
        MD_TRY(md_cuda_download(self, stats, on_device, sizeof *stats, error));
        if (cutoff == system->cutoff &&
            md_list_criterion_relax(&system->criterion, (int64_t)stats->listed,
                                    (int64_t)stats->near))
            continue;
        if (stats->width <= list->width)
            return MD_OK;
        list->width = stats->width + stats->width / 4;
    }
}

md_status md_cuda_build_unfused_lists(md_cuda *self, const md_extent *extent, md_error *error) {
    const md_bonded *bonded = &self->base.potential->bonded;
    if (self->system.unfused.has_clusters)
        MD_TRY(build_list(self, MD_GPU_CLUSTER_LIST, bonded->range, extent, error));
    MD_TRY(build_list(self, MD_GPU_ATOM_LIST, bonded->cutoff, extent, error));
    return renew_workspace(self, error);
}
