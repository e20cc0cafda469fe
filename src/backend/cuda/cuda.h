/* The GPU backend. absent.c stands in for it in a build without CUDA. */
#ifndef MD_BACKEND_CUDA_CUDA_H
#define MD_BACKEND_CUDA_CUDA_H

#include "backend/backend.h"

typedef enum {
    MD_CUDA_USABLE,
    MD_CUDA_ABSENT,         /* there is no device, no driver, or no CUDA in this build */
    MD_CUDA_UNUSABLE,       /* the driver is too old, or the device is busy or has no code */
    MD_CUDA_NO_SUCH_NUMBER, /* there are devices, but not the one that was named */
} md_cuda_availability;

/* Checks a device, or replaces MD_ANY_DEVICE by the first that can be used. Otherwise `why` gives
 * the cause. Opening a device takes memory on it, and locks it if it is in exclusive mode. Without
 * `open` that is avoided where possible, and so a busy device may count as usable. */
md_cuda_availability md_cuda_find(int *device, bool open, md_error *why);

int md_cuda_device_count(void);

/* About how many atoms the persistent kernel can hold on a device, in one system or several. */
int md_cuda_persistent_atoms(int device, int precision);

/* The input names a device that md_cuda_find has accepted. */
md_status md_cuda_create(const md_backend_input *input, md_backend **backend, md_error *error);

#endif
