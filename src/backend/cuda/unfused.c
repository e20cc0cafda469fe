/* The device data of a bonded force that is not fused into the step, and the build of its lists. */
#include "backend/cuda/context.h"

#include "base/memory.h"

static const md_gpu_force_data *force_data(const md_cuda *self) {
    const md_gpu_unfused_kernels *kernels = &self->kernels->unfused;
    return self->system.unfused.force == MD_BONDED_nep ? &kernels->nep : &kernels->rebo;
}

static md_status renew_workspace(md_cuda *self, md_error *error) {
    int64_t allocations = self->base.device_allocations;
    size_t bytes = self->fused ? self->kernels->untiled.workspace_bytes(&self->system)
                               : force_data(self)->workspace_bytes(&self->system);
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_WORKSPACE, bytes, error));
    const md_buffer *buffer = &self->buffers[MD_BUFFER_WORKSPACE];
    self->system.unfused.workspace = buffer->data;
    if (!self->fused ||
        self->base.device_allocations != allocations) /* Tersoff keeps nothing there */
        MD_CUDA_TRY(cudaMemsetAsync(buffer->data, 0, buffer->bytes, self->system.stream));
    return MD_OK;
}

md_status md_cuda_create_unfused(md_cuda *self, const md_bonded *bonded, md_error *error) {
    md_gpu_system *system = &self->system;
    int force = md_bonded_id(bonded);
    system->unfused = (md_gpu_unfused){.force = force, .queue_capacity = (size_t)system->count};
    size_t bytes = force_data(self)->table_bytes(bonded);
    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, bytes, error));
    system->unfused.host_table = self->host_table = table;
    force_data(self)->fill_table(table, bonded);
    MD_TRY(md_cuda_store(self, MD_BUFFER_TABLE, table, bytes, error));
    system->unfused.table = self->buffers[MD_BUFFER_TABLE].data;
    system->list[MD_GPU_BOND_LIST] =
        (md_gpu_list){.species = bonded->species,
                      .layers = system->bonds_within_layers ? MD_GPU_OWN_LAYER : MD_GPU_ANY_LAYER,
                      .by_species = force == MD_BONDED_nep};
    system->list[MD_GPU_LONG_RANGE_LIST] =
        (md_gpu_list){.species = bonded->species, .by_cluster = force == MD_BONDED_airebo};
    return MD_OK;
}

md_status md_cuda_lengthen_queue(md_cuda *self, md_error *error) {
    size_t multiple = self->system.unfused.queue_capacity / (size_t)self->system.count;
    self->trial.too_dense = self->fused && MD_GPU_UNTILED_BONDS * multiple >= MD_MAX_BONDS;
    if (self->trial.too_dense)
        return md_cuda_rebuild(self, true,
                               error); /* with tiles, which shorten their lists to fit */
    self->system.unfused.queue_capacity *= 2;
    return renew_workspace(self, error);
}

/* The system's criterion is that of the longest list, so only that list may relax it. */
md_status md_cuda_build_unfused_lists(md_cuda *self, const md_extent *extent, md_error *error) {
    md_gpu_system *system = &self->system;
    if (!system->list[MD_GPU_LONG_RANGE_LIST].by_cluster) {
        MD_TRY(md_cuda_build_list(self, MD_GPU_BOND_LIST, extent, &system->criterion, true, error));
        return renew_workspace(self, error);
    }
    MD_TRY(
        md_cuda_build_list(self, MD_GPU_LONG_RANGE_LIST, extent, &system->criterion, true, error));
    md_list_criterion bonds = system->criterion;
    bonds.cutoff = self->base.potential->bonded.cutoff / system->minimum_stretch;
    MD_TRY(md_cuda_build_list(self, MD_GPU_BOND_LIST, extent, &bonds, false, error));
    return renew_workspace(self, error);
}
