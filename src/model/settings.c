#include "model/settings.h"

#include "model/frame.h"

#include <math.h>
#include <stdlib.h>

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
        .initial_temperature = NAN,
        .timestep = 1,
        .seed = 1,
        .output = {.trajectory_every = 1000,
                   .thermo_every = 100,
                   .fields = MD_FIELD_BIT(MD_FIELD_POSITION) | MD_FIELD_BIT(MD_FIELD_VELOCITY)},
        .engine = {.diagnostics = {.many_steps = true, .poll_limit = 1 << 22}},
    };
}

md_stage md_stage_defaults(void) {
    return (md_stage){.steps = MD_UNSET, .timestep = NAN};
}

void md_settings_destroy(md_settings *settings) {
    for (int s = 0; s < settings->stage_count; s++)
        free(settings->stages[s].name);
    free(settings->stages);
    free(settings->structure.file);
    free(settings->tersoff);
    free(settings->output.file);
    free(settings->output.structure);
    *settings = (md_settings){0};
}
