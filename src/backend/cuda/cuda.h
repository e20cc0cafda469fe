/* The GPU backend. absent.c stands in for it in a build without CUDA. */
#ifndef MD_BACKEND_CUDA_CUDA_H
#define MD_BACKEND_CUDA_CUDA_H

#include "backend/backend.h"

/* Whether there is a GPU to run on. If not, `why` says so. */
bool md_cuda_available(md_error *why);

int md_cuda_device_count(void);

/* About how many atoms the persistent kernel can hold on a device, in one system or several. */
int md_cuda_persistent_atoms(int device, int precision);

md_status md_cuda_create(const md_backend_input *input, md_backend **backend, md_error *error);

#endif
