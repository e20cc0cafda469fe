/* Takes the place of the cuda backend in a build without CUDA. */
#include "backend/cuda/cuda.h"

bool md_cuda_available(md_error *why) {
    md_error_set(why, "the cuda backend needs a GPU, and this program was built without CUDA");
    return false;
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
    md_cuda_available(error);
    return MD_BAD_INPUT;
}
