/* Creates and destroys the cuda backend, and moves atoms and results in and out of it. */
#include "backend/cuda/cuda.h"

#include "backend/cuda/context.h"
#include "backend/cuda/tiling.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static const md_gpu_kernels *kernels_for(int precision) {
    return precision == MD_PRECISION_MIXED ? md_gpu_kernels_mixed() : md_gpu_kernels_double();
}

/* A thread of the stencil holds 64 reals in registers. */
static int persistent_blocks(const struct cudaDeviceProp *device, const md_gpu_kernels *kernels) {
    size_t threads = (size_t)device->regsPerMultiprocessor / (16 * kernels->real_bytes);
    return device->multiProcessorCount * (int)(threads / MD_GPU_MAX_THREADS);
}

/* In double, a tile is limited by its shared memory: nine reals an atom, and a tenth to spare. */
int md_cuda_persistent_atoms(int device, int precision) {
    const md_gpu_kernels *kernels = kernels_for(precision);
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, device) != cudaSuccess)
        return 0;
    size_t partial_force_bytes = MD_GPU_MAX_SHARED - kernels->shared_bytes(&(md_gpu_system){0});
    int locals = (int)fmin(md_tiling_locals(MD_GPU_MAX_THREADS),
                           (double)partial_force_bytes / 10 / (double)kernels->real_bytes);
    return persistent_blocks(&properties, kernels) * locals;
}

static md_status fetch(md_backend *backend, md_frame *frame, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    double *scratch = (void *)self->scratch_identity;
    size_t room = 3 * (size_t)frame->count;
    for (int f = 0; f < MD_FIELD_COUNT; f++) {
        size_t length = frame->field[f] ? md_frame_length(frame, f) : 0;
        for (size_t first = 0; first < length; first += room) {
            size_t count = length - first < room ? length - first : room;
            MD_CUDA_TRY(
                self->kernels->export_field(&self->system, (md_field)f, first, count, scratch));
            MD_TRY(md_cuda_download(self, frame->field[f] + first, scratch, count * sizeof(double),
                                    error));
        }
    }
    return MD_OK;
}

static md_status read_samples(md_backend *backend, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    const md_samples *samples = &self->integrator.samples;
    return md_cuda_download(self, backend->integrator.samples.value, samples->value,
                            md_samples_length(samples) * sizeof *samples->value, error);
}

static md_status keep_samples(md_backend *backend, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    const md_samples *samples = &self->integrator.samples;
    size_t bytes = self->kept_sample_bytes = md_samples_length(samples) * sizeof *samples->value;
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_KEPT_SAMPLES, bytes, error));
    MD_CUDA_TRY(self->kernels->transpose_samples(&self->system,
                                                 self->buffers[MD_BUFFER_KEPT_SAMPLES].data));
    MD_CUDA_TRY(cudaStreamSynchronize(self->system.stream));
    return MD_OK;
}

static md_status read_kept_samples(const md_backend *backend, float *to, md_error *error) {
    const md_cuda *self = (const md_cuda *)backend;
    MD_CUDA_TRY(cudaMemcpyAsync(to, self->buffers[MD_BUFFER_KEPT_SAMPLES].data,
                                self->kept_sample_bytes, cudaMemcpyDeviceToHost,
                                self->sample_stream));
    MD_CUDA_TRY(cudaStreamSynchronize(self->sample_stream));
    return MD_OK;
}

/* Pinning only makes the transfers faster, and some systems do not support it or limit it. */
static void pin(md_backend *backend, void *memory, size_t bytes) {
    (void)backend;
    if (bytes > 0 ? cudaHostRegister(memory, bytes, cudaHostRegisterDefault)
                  : cudaHostUnregister(memory))
        (void)cudaGetLastError(); /* so that a later launch is not blamed */
}

static md_status export_pairs(md_cuda *self, md_pair *pairs, unsigned *count, md_error *error) {
    unsigned *counter = self->keys[0];
    MD_CUDA_TRY(cudaMemsetAsync(counter, 0, sizeof *counter, self->system.stream));
    MD_CUDA_TRY(self->kernels->export_pairs(&self->system, pairs, counter));
    return md_cuda_download(self, count, counter, sizeof *count, error);
}

static md_status list_pairs(md_backend *backend, md_pairs *pairs, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    if (!self->tiled)
        return MD_FAIL(error, "only the lists of tiles can be exported");
    unsigned count = 0;
    MD_TRY(export_pairs(self, NULL, &count, error));
    *pairs = (md_pairs){.criterion = self->system.criterion, .count = count};
    MD_TRY(MD_ALLOCATE(pairs->pair, count, error));
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_EXPORTED_PAIRS, (count + 1) * sizeof(md_pair), error));
    md_pair *on_device = self->buffers[MD_BUFFER_EXPORTED_PAIRS].data;
    MD_TRY(export_pairs(self, on_device, &count, error));
    return md_cuda_download(self, pairs->pair, on_device, count * sizeof(md_pair), error);
}

/* calls.c frees the host's memory, which it must do even if the device cannot be reached. */
static void destroy(md_backend *backend) {
    md_cuda *self = (md_cuda *)backend;
    md_cuda_release(self);
    if (self->system.stream)
        (void)cudaStreamDestroy(self->system.stream);
    if (self->sample_stream)
        (void)cudaStreamDestroy(self->sample_stream);
}

static md_status open_device(md_cuda *self, md_error *error) {
    const md_engine_settings *engine = &self->engine;
    struct cudaDeviceProp device;
    MD_CUDA_TRY(cudaGetDeviceProperties(&device, engine->device));
    MD_CUDA_TRY(cudaStreamCreateWithFlags(&self->system.stream, cudaStreamNonBlocking));
    MD_CUDA_TRY(cudaStreamCreateWithFlags(&self->sample_stream, cudaStreamNonBlocking));
    snprintf(self->base.hardware, sizeof self->base.hardware, "%s", device.name);
    self->system.multiprocessors = device.multiProcessorCount;

    int blocks = persistent_blocks(&device, self->kernels);
    self->may_persist = self->fused && engine->kernel == MD_KERNEL_FLAT &&
                        engine->diagnostics.many_steps && device.cooperativeLaunch &&
                        self->system.count <= blocks * md_tiling_locals(MD_GPU_MAX_THREADS);
    return MD_OK;
}

static md_status upload_vectors(md_cuda *self, double *const arrays[3], md_error *error) {
    size_t count = (size_t)self->system.count;
    double *scratch = (void *)self->scratch_identity;
    for (size_t c = 0; c < 3; c++)
        MD_TRY(md_cuda_upload(self, scratch + c * count, arrays[c], count * sizeof(double), error));
    return MD_OK;
}

static md_status load_fused_table(md_cuda *self, const md_bonded *bonded, md_error *error) {
    const md_gpu_kernels *kernels = self->kernels;
    md_gpu_system *system = &self->system;
    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, kernels->table_bytes, error));
    system->host_table = self->host_table = table;
    kernels->fill_table(table, bonded);
    return md_cuda_upload(self, system->table, table, kernels->table_bytes, error);
}

/* Uploads what never changes: the bonded force's coefficients and the masses. */
static md_status load_constants(md_cuda *self, const md_backend_input *input, md_error *error) {
    md_gpu_system *system = &self->system;
    MD_TRY((self->fused ? load_fused_table
                        : md_cuda_create_unfused)(self, &input->potential->bonded, error));
    MD_TRY(MD_ALLOCATE(self->kinds, system->count, error));
    return md_cuda_upload(self, system->mass, input->system->mass,
                          (size_t)system->count * sizeof(double), error);
}

static md_status load(md_backend *backend, const md_system *atoms,
                      const uint8_t *integration_groups, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    md_gpu_system *system = &self->system;
    const double *scratch = (void *)self->scratch_identity;
    uint8_t *kinds = (uint8_t *)self->keys[0];
    system->cell = atoms->cell;
    memset(system->centre_displacement, 0, sizeof system->centre_displacement);
    system->one_integration_group = true;
    for (int i = 0; i < atoms->count; i++) {
        int group = integration_groups ? integration_groups[i] : 0;
        self->kinds[i] = (uint8_t)(group << 4 | atoms->species[i]);
        system->one_integration_group &= group == 0;
    }
    MD_TRY(md_cuda_upload(self, kinds, self->kinds, (size_t)atoms->count, error));
    MD_TRY(upload_vectors(self, atoms->position, error));
    MD_CUDA_TRY(self->kernels->load_positions(system, scratch, kinds));
    MD_TRY(upload_vectors(self, atoms->velocity, error));
    MD_CUDA_TRY(self->kernels->load_array(system, MD_STATE_VELOCITY, scratch));
    return md_cuda_first_lists(self, error);
}

static md_status save(md_backend *backend, const md_backend_state *state, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    double *scratch = (void *)self->scratch_identity;
    for (int p = 0; p < MD_STATE_ARRAYS && state->array[p]; p++) {
        MD_CUDA_TRY(self->kernels->export_array(&self->system, (md_state_array)p, scratch));
        MD_TRY(md_cuda_download(self, state->array[p], scratch,
                                3 * (size_t)backend->atoms * sizeof(double), error));
    }
    return MD_OK;
}

/* The low bits of a position are far smaller than any margin of the lists, which are built
 * already. */
static md_status restore(md_backend *backend, const md_backend_state *state, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    double *scratch = (void *)self->scratch_identity;
    for (int p = MD_STATE_ACCELERATION; p < MD_STATE_ARRAYS && state->array[p]; p++) {
        MD_TRY(md_cuda_upload(self, scratch, state->array[p],
                              3 * (size_t)backend->atoms * sizeof(double), error));
        MD_CUDA_TRY(self->kernels->load_array(&self->system, (md_state_array)p, scratch));
    }
    MD_TRY(md_cuda_get_ready(self, error));
    return self->system.interlayer.table ? md_cuda_restore_interlayer(self, error) : MD_OK;
}

const md_backend_ops md_cuda_inner_ops = {.load = load,
                                          .evaluate = md_cuda_evaluate,
                                          .advance = md_cuda_advance,
                                          .fetch = fetch,
                                          .save = save,
                                          .restore = restore,
                                          .list_pairs = list_pairs,
                                          .destroy = destroy,
                                          .read_samples = read_samples,
                                          .keep_samples = keep_samples,
                                          .read_kept_samples = read_kept_samples,
                                          .pin = pin};

/* The pair forces and the interlayer force. Either needs launches of its own, so the persistent
 * kernel can take only the steps between the impulses of an interlayer force. */
static md_status create_added_forces(md_cuda *self, const md_backend_input *input,
                                     md_error *error) {
    const md_potential *potential = input->potential;
    size_t atoms = (size_t)input->system->count;
    MD_TRY(md_cuda_store(self, MD_BUFFER_LAYERS, input->system->layer, atoms * sizeof(int), error));
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_ADDED,
                           MD_ADDED_VALUES * atoms * self->kernels->real_bytes, error));
    self->system.layer = self->buffers[MD_BUFFER_LAYERS].data;
    self->system.pairs.added = self->buffers[MD_BUFFER_ADDED].data;
    self->may_persist &= potential->pairs.count == 0 && potential->interlayer.every > 1;
    if (potential->pairs.count > 0)
        MD_TRY(md_cuda_create_pair_forces(self, input, error));
    return md_potential_has_interlayer(potential)
               ? md_cuda_create_interlayer(self, &potential->interlayer, error)
               : MD_OK;
}

static md_status prepare(md_cuda *self, const md_backend_input *input, md_error *error) {
    MD_TRY(open_device(self, error));
    if (input->potential->pairs.count > 0 || md_potential_has_interlayer(input->potential))
        MD_TRY(create_added_forces(self, input, error));
    self->system.overlaps_launches = self->kernels->overlaps_launches();
    MD_TRY(md_cuda_allocate(self, input, error));
    return load_constants(self, input, error);
}

md_status md_cuda_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    md_cuda *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    const md_engine_settings *engine = &input->engine;
    self->base =
        (md_backend){.ops = &md_cuda_ops, .kind = MD_BACKEND_CUDA, .precision = engine->precision};
    *backend = &self->base;
    self->engine = *engine;
    /* Tiles serve a force whose site energy depends on the atom's own bonds alone. */
    self->fused = input->potential->bonded.force->reference != NULL;
    self->kernels = kernels_for(engine->precision);
    self->stepper = &self->kernels->nve;
    self->total_mass = md_system_total_mass(input->system);
    self->system = (md_gpu_system){
        .count = input->system->count,
        .cutoff = input->potential->bonded.range,
        .sharing = engine->sharing > 1 ? engine->sharing : 1,
        .integrator = &self->integrator,
        .integrator_state = &self->base.integrator_state,
        .criterion = md_list_criterion_isotropic(input->potential->bonded.range, MD_SKIN),
        .multi_element = input->system->elements.count > 1,
        .bonds_within_layers = md_potential_bonds_within_layers(input->potential),
        .delay_warps = engine->diagnostics.delay_warps,
        .fail_cooperative_launch = engine->diagnostics.fail_cooperative_launch,
        .fail_child_launch = engine->diagnostics.fail_child_launch,
        .poll_limit = (int)engine->diagnostics.poll_limit,
    };
    return MD_CUDA_ON_DEVICE(*backend, error, prepare(self, input, error));
}
