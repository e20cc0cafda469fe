#include "support/fixture.h"

#include "backend/cpu/tile.h"
#include "backend/cuda/cuda.h"
#include "backend/keys.h"
#include "base/memory.h"
#include "forces/keys.h"
#include "formats/output_path.h"
#include "integrate/totals.h"
#include "sim/keys.h"

#include <fnmatch.h>
#include <stdio.h>

const tolerances *tolerances_for(int precision) {
    static const tolerances TABLE[] = {
        [MD_PRECISION_DOUBLE] = {1e-7, 0, 1e-9, 1e-7, 1e-7, 1e-7, 1e-8},
        [MD_PRECISION_MIXED] = {0, 1e-4, 2e-5, 2e-4, 1e-3, 0.02, 1e-3},
    };
    return &TABLE[precision];
}

enum { MOST_PATTERNS = 32 };
static const char *patterns[MOST_PATTERNS];
static bool matched[MOST_PATTERNS];
static int pattern_count;

int run_chosen_tests(const char *suite, const struct CMUnitTest *tests, size_t count) {
    if (pattern_count == 0)
        return _cmocka_run_group_tests(suite, tests, count, NULL, NULL);
    int failures = 0;
    for (size_t t = 0; t < count; t++)
        for (int p = 0; p < pattern_count; p++)
            if (fnmatch(patterns[p], tests[t].name, 0) == 0) {
                matched[p] = true;
                failures += _cmocka_run_group_tests(suite, &tests[t], 1, NULL, NULL);
            }
    return failures;
}

int exit_status(int failures) {
    for (int p = 0; p < pattern_count; p++)
        if (!matched[p]) {
            printf("\"%s\" names no backend, kernel, precision or test\n", patterns[p]);
            failures++;
        }
    return failures > 0;
}

static bool choose(const char *const *names, const char *word, int *choice) {
    for (int k = 0; names[k]; k++)
        if (strcmp(names[k], word) == 0) {
            *choice = k;
            return true;
        }
    return false;
}

static md_engine_settings default_engine(void) {
    md_engine_settings engine = {0};
    md_keys_initialize(md_engine_keys, &engine);
    return engine;
}

md_engine_settings engine_from_words(int count, char *const *words) {
    md_engine_settings engine = default_engine();
    for (int k = 0; k < count; k++) {
        if (strcmp(words[k], "one-step") == 0) {
            engine.diagnostics.many_steps = false;
        } else if (strcmp(words[k], "untiled") == 0) {
            engine.diagnostics.tiles = false;
        } else if (!choose(md_backend_names, words[k], &engine.backend) &&
                   !choose(md_kernel_names, words[k], &engine.kernel) &&
                   !choose(md_precision_names, words[k], &engine.precision) &&
                   !choose(md_simd_names, words[k], &engine.diagnostics.simd)) {
            if (pattern_count == MOST_PATTERNS) {
                printf("over the limit of %d test patterns\n", MOST_PATTERNS);
                exit(EXIT_FAILURE);
            }
            patterns[pattern_count++] = words[k];
        }
    }
    md_error why = {"this processor lacks that instruction set"};
    int simd = engine.diagnostics.simd;
    if (!md_cpu_kernel_choose(engine.precision, &simd) ||
        (engine.backend == MD_BACKEND_CUDA &&
         md_cuda_find(&engine.device, true, &why) != MD_CUDA_USABLE)) {
        printf("skipped: %s\n", why.message);
        exit(SKIPPED);
    }
    return engine.backend == MD_BACKEND_REFERENCE ? reference_engine() : engine;
}

md_engine_settings reference_engine(void) {
    md_engine_settings engine = default_engine();
    engine.backend = MD_BACKEND_REFERENCE;
    engine.precision = MD_PRECISION_DOUBLE;
    return engine;
}

md_potential load_potential(const char *source, const md_system *system) {
    char text[1100];
    snprintf(text, sizeof text, "potential = { tersoff = \"%s\"; };", source);
    md_options options = {.config_text = text};
    if (md_path_has_extension(source, ".cfg"))
        options = (md_options){.config_path = source};
    md_config *config = NULL;
    md_settings settings;
    md_potential potential = {0};
    ASSERT_OK(md_config_open(&options, &config, &error));
    ASSERT_OK(md_config_read(config, md_config_keys, &settings, &error));
    ASSERT_OK(md_potential_resolve_keys(&settings.potential, config, &error));
    ASSERT_OK(md_potential_load(&potential, &settings.potential, system, config, &error));
    md_settings_destroy(&settings);
    md_config_destroy(config);
    return potential;
}

fixture *fixture_create(const md_system *system, const char *potential,
                        const md_engine_settings *engine) {
    fixture *r = NULL;
    ASSERT_OK(MD_ALLOCATE(r, 1, &error));
    ASSERT_OK(md_system_copy(&r->system, system, &error));
    r->potential = load_potential(potential, system);
    md_backend_input input = {system, &r->potential, *engine, MD_ALL_FIELDS};
    ASSERT_OK(md_backend_create(&input, &r->backend, &error));
    ASSERT_OK(md_frame_create(&r->frame, system->count, MD_ALL_FIELDS, &error));
    fixture_advance(r, 0, 0);
    return r;
}

void fixture_destroy(fixture *r) {
    md_frame_destroy(&r->frame);
    md_backend_destroy(r->backend);
    md_potential_destroy(&r->potential);
    md_system_destroy(&r->system);
    free(r);
}

void fixture_advance(fixture *r, double timestep, int64_t steps) {
    ASSERT_OK(
        md_backend_begin(r->backend, &(md_integrator){.timestep = timestep}, NULL, NULL, &error));
    fixture_continue(r, steps);
}

void fixture_continue(fixture *r, int64_t steps) {
    ASSERT_OK(md_backend_advance(r->backend, steps, &error));
    ASSERT_OK(md_backend_fetch(r->backend, &r->frame, &error));
}

md_system fixture_state(const fixture *r) {
    md_system state;
    ASSERT_OK(md_system_copy(&state, &r->system, &error));
    md_system_take_frame(&state, &r->frame);
    return state;
}

void fixture_assert_forces(const fixture *r, const double *forces, double energy,
                           const double *virial) {
    const tolerances *allowed = tolerances_for(r->backend->precision);
    const md_totals *totals = &r->backend->totals;
    size_t length = md_frame_length(&r->frame, MD_FIELD_FORCE);
    double scale = fmax(largest_magnitude(forces, length), 5);
    ASSERT_ALL_NEAR("force", r->frame.field[MD_FIELD_FORCE], forces, length,
                    allowed->force + allowed->relative_force * scale);
    ASSERT_NEAR(totals->potential_energy, energy, allowed->energy * r->system.count);
    ASSERT_ALL_NEAR("virial", (const double *)totals->virial, virial, 9,
                    allowed->virial * r->system.count);
}

void fixture_confirm_forces(const fixture *r, const char *potential) {
    md_system state = fixture_state(r);
    md_engine_settings engine = reference_engine();
    fixture *check = fixture_create(&state, potential, &engine);
    const md_totals *totals = &check->backend->totals;
    fixture_assert_forces(r, check->frame.field[MD_FIELD_FORCE], totals->potential_energy,
                          (const double *)totals->virial);
    fixture_destroy(check);
    md_system_destroy(&state);
}

void assert_same_bits(const fixture *a, const fixture *b) {
    for (int f = 0; f < MD_FIELD_COUNT; f++)
        ASSERT_ALL_NEAR(md_field_names[f], a->frame.field[f], b->frame.field[f],
                        md_frame_length(&a->frame, f), 0);
    double totals[2][MD_TOTALS_LENGTH];
    memcpy(totals[0], &a->backend->totals, sizeof totals[0]);
    memcpy(totals[1], &b->backend->totals, sizeof totals[1]);
    ASSERT_ALL_NEAR("totals", totals[0], totals[1], MD_TOTALS_LENGTH, 0);
}
