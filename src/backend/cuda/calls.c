/* The entries to the cuda backend. Each runs on the simulation's device, whatever the thread and
 * its current device, and leaves that current device as it was. */
#include "backend/cuda/context.h"

#include <stdlib.h>

md_status md_cuda_begin_call(md_backend *backend, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    return md_cuda_status(md_cuda_enter(&self->saved, self->engine.device), "cudaSetDevice", error);
}

md_status md_cuda_end_call(md_backend *backend, md_status status) {
    md_cuda_leave(&((md_cuda *)backend)->saved);
    return status;
}

static md_status load(md_backend *backend, const md_system *system,
                      const uint8_t *integration_groups, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error,
                             md_cuda_inner_ops.load(backend, system, integration_groups, error));
}

static md_status evaluate(md_backend *backend, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.evaluate(backend, error));
}

static md_status advance(md_backend *backend, int64_t steps, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.advance(backend, steps, error));
}

static md_status fetch(md_backend *backend, md_frame *frame, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.fetch(backend, frame, error));
}

static md_status save(md_backend *backend, const md_backend_state *state, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.save(backend, state, error));
}

static md_status restore(md_backend *backend, const md_backend_state *state, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.restore(backend, state, error));
}

static md_status list_pairs(md_backend *backend, md_pairs *pairs, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.list_pairs(backend, pairs, error));
}

static md_status read_samples(md_backend *backend, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.read_samples(backend, error));
}

static md_status keep_samples(md_backend *backend, md_error *error) {
    return MD_CUDA_ON_DEVICE(backend, error, md_cuda_inner_ops.keep_samples(backend, error));
}

/* Another call may be under way, so this one saves the caller's context by itself. */
static md_status read_kept_samples(const md_backend *backend, float *to, md_error *error) {
    md_cuda_saved_context saved = {0};
    md_status status = md_cuda_status(
        md_cuda_enter(&saved, ((const md_cuda *)backend)->engine.device), "cudaSetDevice", error);
    if (status == MD_OK)
        status = md_cuda_inner_ops.read_kept_samples(backend, to, error);
    md_cuda_leave(&saved);
    return status;
}

static void pin(md_backend *backend, void *memory, size_t bytes) {
    if (md_cuda_begin_call(backend, &(md_error){0}) == MD_OK)
        md_cuda_inner_ops.pin(backend, memory, bytes);
    md_cuda_end_call(backend, MD_OK);
}

static void destroy(md_backend *backend) {
    md_cuda *self = (md_cuda *)backend;
    if (md_cuda_begin_call(backend, &(md_error){0}) == MD_OK)
        md_cuda_inner_ops.destroy(backend);
    md_cuda_end_call(backend, MD_OK);
    free(self->host_table);
    free(self->interlayer_table);
    free(self->kinds);
    free(self);
}

const md_backend_ops md_cuda_ops = {.load = load,
                                    .evaluate = evaluate,
                                    .advance = advance,
                                    .fetch = fetch,
                                    .save = save,
                                    .restore = restore,
                                    .list_pairs = list_pairs,
                                    .read_samples = read_samples,
                                    .keep_samples = keep_samples,
                                    .read_kept_samples = read_kept_samples,
                                    .pin = pin,
                                    .destroy = destroy};
