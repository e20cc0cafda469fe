/* Tells which GPUs this build has code for. launchers.cu defines both functions. */
#ifndef MD_KERNELS_PROBE_H
#define MD_KERNELS_PROBE_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The compute capabilities that were compiled for, as 750 for 7.5. A 0 ends the
 * list. It does not say which of them have PTX, which later GPUs can compile. */
const int *md_gpu_architectures(void);

/* Loads a kernel on the current device, and launches nothing. */
cudaError_t md_gpu_probe(void);

#ifdef __cplusplus
}
#endif
#endif
