/* Finds a device that can run the kernels, or the reason why there is none. */
#include "backend/cuda/device.h"

#include "backend/cuda/cuda.h"
#include "probe.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The programs must start without a driver, so they cannot link it. The runtime has loaded it. */
static void find_driver_functions(md_cuda_saved_context *saved) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    *(void **)&saved->get_context = dlsym(driver, "cuCtxGetCurrent");
    *(void **)&saved->set_context = dlsym(driver, "cuCtxSetCurrent");
    dlclose(driver);
}

cudaError_t md_cuda_enter(md_cuda_saved_context *saved, int device) {
    if (!saved->get_context)
        find_driver_functions(saved);
    saved->is_set = saved->get_context && saved->get_context(&saved->callers) == CUDA_SUCCESS;
    (void)cudaGetLastError(); /* a launcher would report an error that some earlier call left */
    return cudaSetDevice(device);
}

void md_cuda_leave(md_cuda_saved_context *saved) {
    if (saved->is_set)
        saved->set_context(saved->callers);
}

static md_cuda_availability count_devices(int *count, md_error *why) {
    cudaError_t status = cudaGetDeviceCount(count);
    if (status == cudaSuccess && *count > 0)
        return MD_CUDA_USABLE;
    *count = 0;
    int driver = 0; /* stays 0 without a driver */
    (void)cudaDriverGetVersion(&driver);
    if (status == cudaSuccess || status == cudaErrorNoDevice) {
        md_error_set(why, "the NVIDIA driver shows no device%s",
                     getenv("CUDA_VISIBLE_DEVICES") ? " that CUDA_VISIBLE_DEVICES allows" : "");
        return MD_CUDA_ABSENT;
    }
    if (status == cudaErrorStubLibrary || (status == cudaErrorInsufficientDriver && driver == 0)) {
        md_error_set(why, "there is no NVIDIA driver, and so no device");
        return MD_CUDA_ABSENT;
    }
    if (status == cudaErrorInsufficientDriver)
        md_error_set(why,
                     "the NVIDIA driver is too old: it supports CUDA %d.%d, and this program was "
                     "built with CUDA %d.%d",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                     CUDART_VERSION % 1000 / 10);
    else
        md_error_set(why, "the NVIDIA driver cannot start: %s", cudaGetErrorString(status));
    return MD_CUDA_UNUSABLE;
}

int md_cuda_device_count(void) {
    int count = 0;
    count_devices(&count, &(md_error){0});
    return count;
}

static cudaError_t load_a_kernel(int device) {
    md_cuda_saved_context saved = {0};
    cudaError_t status = md_cuda_enter(&saved, device);
    if (status == cudaSuccess)
        status = md_gpu_probe();
    md_cuda_leave(&saved);
    return status;
}

/* Machine code runs on later GPUs of its own generation, and nothing runs on earlier ones. Only
 * loading a kernel shows whether a later generation finds PTX, and whether a device is free. */
static cudaError_t try_device(int device, bool open, int *capability) {
    int major = 0, minor = 0, mode = cudaComputeModeDefault;
    (void)cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    (void)cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    (void)cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device);
    *capability = 10 * major + minor;
    int nearest = 0;
    for (const int *built = md_gpu_architectures(); *built; built++)
        if (*built / 10 <= *capability && *built > nearest)
            nearest = *built;
    if (nearest == 0)
        return cudaErrorNoKernelImageForDevice;
    if (mode == cudaComputeModeProhibited)
        return cudaErrorDevicesUnavailable;
    return open || nearest / 100 != major ? load_a_kernel(device) : cudaSuccess;
}

static void explain(cudaError_t status, int device, int capability, md_error *why) {
    char built[128] = "";
    for (const int *one = md_gpu_architectures(); *one; one++)
        snprintf(built + strlen(built), sizeof built - strlen(built), " sm_%d", *one / 10);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction)
        md_error_set(why,
                     "this build has no code for the card, which is sm_%d. It was compiled for%s: "
                     "build it with CMAKE_CUDA_ARCHITECTURES=%d",
                     capability, built, capability);
    else if (status == cudaErrorUnsupportedPtxVersion)
        md_error_set(why,
                     "the NVIDIA driver is too old to compile this build's PTX for sm_%d. Update "
                     "it, or build with CMAKE_CUDA_ARCHITECTURES=%d",
                     capability, capability);
    else if (status == cudaErrorDevicesUnavailable)
        md_error_set(why, "it is busy in exclusive mode, or its compute mode prohibits its use");
    else
        md_error_set(why, "%s", cudaGetErrorString(status));
    struct cudaDeviceProp properties = {0};
    (void)cudaGetDeviceProperties(&properties, device);
    md_error_prefix(why, "device %d, %s", device, properties.name);
}

md_cuda_availability md_cuda_find(int *device, bool open, md_error *why) {
    int count = 0;
    md_cuda_availability availability = count_devices(&count, why);
    if (availability != MD_CUDA_USABLE)
        return availability;
    if (*device >= count || *device < MD_ANY_DEVICE) {
        md_error_set(why, "there is no CUDA device %d: the devices are 0 to %d", *device,
                     count - 1);
        return MD_CUDA_NO_SUCH_NUMBER;
    }
    bool any = *device == MD_ANY_DEVICE;
    int first = any ? 0 : *device, last = any ? count - 1 : *device;
    for (int candidate = first; candidate <= last; candidate++) {
        int capability = 0;
        cudaError_t status = try_device(candidate, open, &capability);
        if (status == cudaSuccess) {
            *device = candidate;
            return MD_CUDA_USABLE;
        }
        if (candidate == first)
            explain(status, candidate, capability, why);
    }
    if (last > first)
        md_error_prefix(why, "none of the %d devices can be used", count);
    return MD_CUDA_UNUSABLE;
}
