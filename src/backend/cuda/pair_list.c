/* The device data of the pair forces, and the build of their neighbour list. */
#include "backend/cuda/context.h"

#include "base/cuda_limits.h"
#include "base/memory.h"

#include <inttypes.h>

static md_status upload_table(md_cuda *self, const md_pair_terms *terms, md_error *error) {
    size_t bytes = self->kernels->pair_table_bytes;
    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, bytes, error));
    self->kernels->fill_pair_table(table, terms);
    md_status status = md_cuda_store(self, MD_BUFFER_PAIR_TABLE, table, bytes, error);
    free(table);
    return status;
}

md_status md_cuda_create_pair_forces(md_cuda *self, const md_backend_input *input,
                                     md_error *error) {
    const md_pair_terms *terms = &input->potential->pairs;
    size_t atoms = (size_t)input->system->count;
    MD_TRY(upload_table(self, terms, error));
    MD_TRY(
        md_cuda_store(self, MD_BUFFER_PAIR_CUTOFFS, &terms->cutoffs, sizeof terms->cutoffs, error));

    MD_TRY(md_cuda_reserve(self, MD_BUFFER_PAIR_ROWS, atoms * sizeof(md_gpu_pair_row), error));
    self->system.pairs.table = self->buffers[MD_BUFFER_PAIR_TABLE].data;
    self->system.pairs.row = self->buffers[MD_BUFFER_PAIR_ROWS].data;
    return MD_OK;
}

md_status md_cuda_build_pair_list(md_cuda *self, const md_extent *extent, md_error *error) {
    md_gpu_system *system = &self->system;
    double cutoff = self->base.potential->pairs.cutoffs.longest / system->minimum_stretch;
    if (cutoff + MD_PAIR_SKIN > MD_CUDA_MAX_PAIR_RANGE)
        return MD_FAIL(error,
                       "by step %" PRId64
                       " the cell has shrunk too far for the pair forces' cutoff, to "
                       "%.2g of its length. Divide the compression into several stages",
                       self->base.step, system->minimum_stretch);
    md_list_criterion criterion = md_list_criterion_isotropic(cutoff, MD_PAIR_SKIN);
    md_bins bins = md_cuda_bins(self, extent, &criterion);
    MD_CUDA_TRY(self->kernels->fill_bins(system, &bins));

    unsigned long long *entries = &self->host->pair_entries,
                       *on_device = &self->device->pair_entries;
    const md_buffer *buffer = &self->buffers[MD_BUFFER_PAIR_ENTRIES];
    for (;;) {
        MD_CUDA_TRY(cudaMemsetAsync(on_device, 0, sizeof *on_device, system->stream));
        MD_CUDA_TRY(self->kernels->build_pair_list(
            system, &bins, self->buffers[MD_BUFFER_PAIR_CUTOFFS].data, on_device));
        MD_TRY(md_cuda_download(self, entries, on_device, sizeof *entries, error));
        if (*entries <= system->pairs.capacity)
            return MD_OK;
        system->pairs.capacity = 0; /* the old buffer is freed even if the new one is refused */
        MD_TRY(md_cuda_reserve(self, MD_BUFFER_PAIR_ENTRIES, *entries * sizeof(md_gpu_pair_entry),
                               error));
        system->pairs.entry = buffer->data;
        system->pairs.capacity = buffer->bytes / sizeof(md_gpu_pair_entry);
    }
}
