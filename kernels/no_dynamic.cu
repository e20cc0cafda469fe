// Takes the place of the dynamic kernel in a program that must hold no device launch:
// compute-sanitizer's racecheck, initcheck and synccheck refuse any that does.
#include "launchers.cuh"

namespace MD_PRECISION {

cudaError_t nve::parent(const md_gpu_system *, bool, bool) {
    return cudaErrorNotSupported;
}

cudaError_t coupled::parent(const md_gpu_system *, bool, bool) {
    return cudaErrorNotSupported;
}

cudaError_t unfused::nve_parent(const md_gpu_system *, bool, bool) {
    return cudaErrorNotSupported;
}

cudaError_t unfused::coupled_parent(const md_gpu_system *, bool, bool) {
    return cudaErrorNotSupported;
}

} // namespace MD_PRECISION
