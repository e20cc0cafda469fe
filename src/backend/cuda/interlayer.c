/* The device data of the interlayer force, and the build of its lists. */
#include "backend/cuda/context.h"

#include "base/memory.h"

#include <string.h>

md_status md_cuda_create_interlayer(md_cuda *self, const md_interlayer *force, md_error *error) {
    const md_gpu_interlayer_kernels *kernels = &self->kernels->interlayer;
    md_gpu_system *system = &self->system;
    MD_TRY(MD_ALLOCATE(self->interlayer_table, kernels->table_bytes, error));
    self->near_distance = kernels->fill_table(self->interlayer_table, force);
    MD_TRY(md_cuda_store(self, MD_BUFFER_INTERLAYER_TABLE, self->interlayer_table,
                         kernels->table_bytes, error));
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_INTERLAYER_WORKSPACE, kernels->workspace_bytes(system),
                           error));
    MD_TRY(
        md_cuda_reserve(self, MD_BUFFER_CLUSTER_ORDER, (size_t)system->count * sizeof(int), error));
    system->interlayer =
        (md_gpu_interlayer){.table = self->buffers[MD_BUFFER_INTERLAYER_TABLE].data,
                            .host_table = self->interlayer_table,
                            .workspace = self->buffers[MD_BUFFER_INTERLAYER_WORKSPACE].data};
    system->list[MD_GPU_NORMAL_LIST] =
        (md_gpu_list){.species = force->species, .layers = MD_GPU_OWN_LAYER};
    system->list[MD_GPU_NEAR_LIST] = system->list[MD_GPU_FAR_LIST] =
        (md_gpu_list){.species = force->species,
                      .layers = MD_GPU_OTHER_LAYERS,
                      .by_cluster = true,
                      .order = self->buffers[MD_BUFFER_CLUSTER_ORDER].data};
    return MD_OK;
}

/* The atoms keep the order of the bonded force, which mixes the layers. A sort of their indices by
 * place and then by layer gives clusters that lie in one layer, whose rows are half as long. */
static md_status sort_into_clusters(md_cuda *self, const md_extent *extent, md_error *error) {
    md_gpu_system clusters = self->system;
    clusters.tiles = (md_gpu_tiles){.count = (clusters.count - 1) / MD_GPU_CLUSTER + 1,
                                    .locals = MD_GPU_CLUSTER};
    MD_TRY(md_cuda_sort(self, &clusters, extent, true, error));
    MD_CUDA_TRY(cudaMemcpyAsync(self->buffers[MD_BUFFER_CLUSTER_ORDER].data, self->values[0],
                                (size_t)clusters.count * sizeof(int), cudaMemcpyDeviceToDevice,
                                clusters.stream));
    return MD_OK;
}

/* These lists share the criterion of the bonded force's, which every step checks. Their longer
 * range may need a greater normal scale. That makes the check stricter, so the bonded lists still
 * hold. */
md_status md_cuda_build_interlayer_lists(md_cuda *self, const md_extent *extent, md_error *error) {
    const md_interlayer *force = &self->base.potential->interlayer;
    md_gpu_system *system = &self->system;
    MD_TRY(sort_into_clusters(self, extent, error));
    md_list_criterion criterion = system->criterion;
    criterion.cutoff = force->cutoff / system->minimum_stretch;
    md_list_criterion_fit(&criterion, extent, self->base.list_builds);
    criterion.normal_scale = fmax(criterion.normal_scale, system->criterion.normal_scale);
    MD_TRY(md_cuda_build_list(self, MD_GPU_FAR_LIST, extent, &criterion, true, error));
    system->criterion.normal_scale = criterion.normal_scale;
    criterion.cutoff = self->near_distance / system->minimum_stretch;
    MD_TRY(md_cuda_build_list(self, MD_GPU_NEAR_LIST, extent, &criterion, false, error));
    criterion.cutoff = force->normal_cutoff / system->minimum_stretch;
    return md_cuda_build_list(self, MD_GPU_NORMAL_LIST, extent, &criterion, false, error);
}

/* The step coefficients hold the strain of the next step, so they are given that of this one. */
md_status md_cuda_restore_interlayer(md_cuda *self, md_error *error) {
    md_integrator_state present = self->base.integrator_state;
    md_matrix strain = md_matrix_less_identity(present.barostat.deformation);
    memcpy(present.coefficients.strain, strain.at, sizeof strain.at);
    md_gpu_system system = self->system;
    system.integrator_state = &present;
    MD_CUDA_TRY(self->kernels->schedule(&system, self->base.step, 1));
    MD_CUDA_TRY(self->kernels->interlayer.evaluate(&system));
    return md_cuda_get_ready(self, error);
}
