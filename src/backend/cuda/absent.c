/* Takes the place of the cuda backend in a build without CUDA. */
#include "backend/cuda/cuda.h"

/* NOLINTNEXTLINE(readability-non-const-parameter) */
md_cuda_availability md_cuda_find(int *device, bool open, md_error *why) {
    (void)device, (void)open;
    md_error_set(why, "this program was built without CUDA");
    return MD_CUDA_ABSENT;
}

int md_cuda_device_count(void) {
    return 0;
}

int md_cuda_persistent_atoms(int device, int precision) {
    (void)device, (void)precision;
    return 0;
}

md_status md_cuda_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    (void)input;
    (void)backend;
    return MD_FAIL(error, "internal error: this program has no cuda backend");
}
