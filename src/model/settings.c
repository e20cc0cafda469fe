#include "model/settings.h"

#include "model/frame.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

const char *const md_ensemble_names[] = {"nve", "nvt", "npt", "minimize", NULL};
const char *const md_voigt_names[] = {"xx", "yy", "zz", "yz", "xz", "xy", NULL};
const char *const md_backend_names[] = {"auto", "cuda", "cpu", "reference", NULL};
const char *const md_kernel_names[] = {"flat", "dynamic", NULL};
const char *const md_precision_names[] = {"mixed", "double", NULL};
const char *const md_simd_names[] = {"auto", "avx512", "avx2", "portable", NULL};

static const md_modifier_settings NO_MODIFIERS = {
    .repeat = {MD_UNSET, MD_UNSET, MD_UNSET},
    .hole_count = MD_UNSET,
    .stone_wales = MD_UNSET,
    .hole_radius = NAN,
    .crack_length = NAN,
    .crack_angle = NAN,
    .vacancies = NAN,
    .substitute_fraction = NAN,
    .isotope_mass = NAN,
    .isotope_fraction = NAN,
    .substitute_element = MD_UNSET,
    .isotope_element = MD_UNSET,
};

md_settings md_settings_defaults(void) {
    return (md_settings){
        .structure = {.lattice = MD_UNSET,
                      .cells = {MD_UNSET, MD_UNSET},
                      .shape = MD_UNSET,
                      .chirality = {MD_UNSET, MD_UNSET},
                      .grains = MD_UNSET,
                      .bond = NAN,
                      .size = {NAN, NAN},
                      .length = NAN,
                      .frame = MD_UNSET,
                      .periodic = {MD_UNSET, MD_UNSET, MD_UNSET},
                      .thickness = NAN,
                      .volume = NAN,
                      .modifiers = NO_MODIFIERS},
        .inner_cutoff = NAN,
        .initial_temperature = NAN,
        .timestep = 1,
        .seed = 1,
        .replicas = 1,
        .replica_count = 1,
        .output = {.trajectory_every = 1000,
                   .thermo_every = 100,
                   .checkpoint_every = MD_UNSET,
                   .fields = MD_FIELD_BIT(MD_FIELD_POSITION) | MD_FIELD_BIT(MD_FIELD_VELOCITY)},
        .engine = {.diagnostics = {.many_steps = true, .poll_limit = 1 << 22}},
    };
}

int md_engine_threads(const md_engine_settings *engine) {
    return engine->threads > 0 ? engine->threads : omp_get_max_threads();
}

int md_settings_find_group(const md_settings *settings, const char *name) {
    for (int g = 0; g < settings->group_count; g++)
        if (settings->groups[g].name && strcmp(settings->groups[g].name, name) == 0)
            return g;
    return -1;
}

static void destroy_stage(md_stage *stage) {
    const md_phonon_settings *phonons = &stage->measure.phonons;
    for (int r = 0; r < stage->group_count; r++)
        free(stage->groups[r].name);
    for (int p = 0; p < phonons->path_count; p++)
        free(phonons->path[p].label);
    free(phonons->path);
    free(stage->measure.spectrum.group);
    free(stage->measure.spectrum.ballistic);
    free(stage->groups);
    free(stage->name);
}

void md_settings_destroy(md_settings *settings) {
    for (int s = 0; s < settings->stage_count; s++)
        destroy_stage(&settings->stages[s]);
    for (int g = 0; g < settings->group_count; g++) {
        free(settings->groups[g].name);
        free(settings->groups[g].ids);
        free(settings->groups[g].column);
    }
    free(settings->groups);
    free(settings->stages);
    free(settings->structure.file);
    free(settings->tersoff);
    free(settings->sweep_key);
    free(settings->output.file);
    free(settings->output.structure);
    *settings = (md_settings){0};
}
