// A step of several short kernels would spend much of its time between them. From compute
// capability 9.0 on, a kernel can start while the one before it runs, and wait for its results
// (programmatic dependent launch).
#pragma once

#include "launch.cuh"

namespace MD_PRECISION {

// Every thread of a kernel that launch_chained starts must call this. Until then it may read only
// what no step writes, such as the neighbour lists.
__device__ inline void wait_for_last_kernel(const launch &l) {
#if __CUDA_ARCH__ >= 900
    if (!l.overlaps)
        return;
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// For a kernel so short that the next should not wait for it to begin: both then start early. The
// kernel before must call wait_for_last_kernel, so that this one may read all but its results.
__device__ inline void start_next_kernel(const launch &l) {
#if __CUDA_ARCH__ >= 900
    if (l.overlaps)
        asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct chain {
    cudaStream_t stream; // in a parent grid, cudaStreamTailLaunch
    bool overlaps;       // only if the kernels were compiled with the wait
};

inline chain chain_of(const md_gpu_system &system) {
    return {system.stream, system.overlaps_launches};
}

struct grid {
    int blocks, threads;
    size_t shared_bytes;
};

template <typename... Parameters>
__host__ __device__ __forceinline__ void launch_chained(void (*kernel)(Parameters...), grid size,
                                                        chain launches,
                                                        const Parameters &...arguments) {
#if defined(__CUDA_ARCH__) && defined(__CUDACC_RDC__)
    kernel<<<size.blocks, size.threads, size.shared_bytes, launches.stream>>>(arguments...);
#elif !defined(__CUDA_ARCH__)
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(size.blocks), dim3(size.threads), size.shared_bytes,
                                 launches.stream,   &attribute,         launches.overlaps};
    cudaLaunchKernelEx(&config, kernel, arguments...); // the step ends with cudaGetLastError
#endif
}

} // namespace MD_PRECISION
