/* Makes a CUDA device current for the length of one call.
 *
 * The library's caller may use CUDA too, and may call from any thread. What it calls its current
 * device is the driver's current context of that thread, so that is what is saved and put back.
 * cudaSetDevice could not do that: for a thread that had no context, it would create one on
 * device 0, which takes memory there and locks that device if it is in exclusive mode. */
#ifndef MD_BACKEND_CUDA_DEVICE_H
#define MD_BACKEND_CUDA_DEVICE_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>

/* Initialise it to zeros. It serves any number of calls, one at a time. */
typedef struct {
    CUresult (*get_context)(CUcontext *context), (*set_context)(CUcontext context);
    CUcontext callers;
    bool is_set;
} md_cuda_saved_context;

/* Makes the device current. Call md_cuda_leave after a failure too. */
cudaError_t md_cuda_enter(md_cuda_saved_context *saved, int device);
void md_cuda_leave(md_cuda_saved_context *saved);

#endif
