/* Builds the lists of md_gpu_list_id, which belong to forces with launches of their own. */
#include "backend/cuda/context.h"

#include "base/cuda_limits.h"

#include <inttypes.h>

static md_status reserve_list(md_cuda *self, md_gpu_list_id id, md_error *error) {
    md_gpu_list *list = &self->system.list[id];
    size_t atoms = (size_t)self->system.count;
    size_t rows = list->by_cluster ? (atoms - 1) / MD_GPU_CLUSTER + 1 : atoms;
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

md_status md_cuda_build_list(md_cuda *self, md_gpu_list_id id, const md_extent *extent,
                             md_list_criterion *criterion, bool may_relax, md_error *error) {
    md_gpu_system *system = &self->system;
    md_gpu_list *list = &system->list[id];
    md_gpu_list_stats *stats = &self->host->list_stats, *on_device = &self->device->list_stats;
    for (;;) {
        md_bins bins = md_cuda_bins(self, extent, criterion);
        MD_TRY(check_range(self, &bins, error));
        MD_TRY(reserve_list(self, id, error));
        MD_CUDA_TRY(cudaMemsetAsync(on_device, 0, sizeof *on_device, system->stream));
        MD_CUDA_TRY(self->kernels->fill_bins(system, &bins));
        MD_CUDA_TRY(self->kernels->build_list(system, &bins, list, on_device));
        MD_TRY(md_cuda_download(self, stats, on_device, sizeof *stats, error));
        if (may_relax &&
            md_list_criterion_relax(criterion, (int64_t)stats->listed, (int64_t)stats->near))
            continue;
        if (stats->width <= list->width)
            return MD_OK;
        list->width = stats->width + stats->width / 4;
    }
}
