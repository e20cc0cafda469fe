// The radix sort that puts atoms into tiles. It is the same for both precisions.
#include "gpu.h"

#include <cub/device/device_radix_sort.cuh>

cudaError_t md_gpu_sort(uint32_t *keys[2], int *values[2], int count, int bits, void *workspace,
                        size_t *workspace_bytes, cudaStream_t stream) {
    cub::DoubleBuffer<uint32_t> key(keys[0], keys[1]);
    cub::DoubleBuffer<int> value(values[0], values[1]);
    cudaError_t status = cub::DeviceRadixSort::SortPairs(workspace, *workspace_bytes, key, value,
                                                         count, 0, bits, stream);
    keys[0] = key.Current();
    keys[1] = key.Alternate();
    values[0] = value.Current();
    values[1] = value.Alternate();
    return status;
}
