#include "model/settings.h"

#include <omp.h>

#include <string.h>

const char *const md_ensemble_names[] = {"nve", "nvt", "npt", "minimize", NULL};
const char *const md_voigt_names[] = {"xx", "yy", "zz", "yz", "xz", "xy", NULL};
const char *const md_backend_names[] = {"auto", "cuda", "cpu", "reference", NULL};
const char *const md_kernel_names[] = {"flat", "dynamic", NULL};
const char *const md_precision_names[] = {"mixed", "double", NULL};
const char *const md_simd_names[] = {"auto", "avx512", "avx2", "portable", NULL};

int md_engine_threads(const md_engine_settings *engine) {
    return engine->threads > 0 ? engine->threads : omp_get_max_threads();
}

int md_settings_find_group(const md_settings *settings, const char *name) {
    for (int g = 0; g < settings->group_count; g++)
        if (settings->groups[g].name && strcmp(settings->groups[g].name, name) == 0)
            return g;
    return -1;
}
