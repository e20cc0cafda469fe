#include "backend/cpu/tile.h"

#include "model/settings.h"

extern const md_cpu_kernel md_cpu_portable_mixed_kernel, md_cpu_portable_double_kernel;
extern const md_cpu_kernel md_cpu_avx2_mixed_kernel, md_cpu_avx2_double_kernel;
extern const md_cpu_kernel md_cpu_avx512_mixed_kernel, md_cpu_avx512_double_kernel;

static const md_cpu_kernel *kernel_if_supported(int simd, bool mixed) {
#ifdef MD_AVX
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (simd == MD_SIMD_AVX512 && avx2 && __builtin_cpu_supports("avx512f"))
        return mixed ? &md_cpu_avx512_mixed_kernel : &md_cpu_avx512_double_kernel;
    if (simd == MD_SIMD_AVX2 && avx2)
        return mixed ? &md_cpu_avx2_mixed_kernel : &md_cpu_avx2_double_kernel;
#endif
    if (simd == MD_SIMD_PORTABLE)
        return mixed ? &md_cpu_portable_mixed_kernel : &md_cpu_portable_double_kernel;
    return NULL;
}

const md_cpu_kernel *md_cpu_kernel_choose(int precision, int *simd) {
    bool mixed = precision == MD_PRECISION_MIXED;
    if (*simd == MD_SIMD_AUTO)
        while (!kernel_if_supported(*simd, mixed))
            ++*simd;
    return kernel_if_supported(*simd, mixed);
}
