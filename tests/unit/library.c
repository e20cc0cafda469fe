/* mdrun.h as a program uses it, on the backend that the arguments name. */
#include "formats/trajectory.h"
#include "support/fixture.h"

#include <stdio.h>
#include <unistd.h>

static md_engine_settings engine;

static md_simulation *create(const char *output) {
    char backend[32], kernel[32];
    snprintf(backend, sizeof backend, "engine.backend=%s", md_backend_names[engine.backend]);
    snprintf(kernel, sizeof kernel, "engine.kernel=%s", md_kernel_names[engine.kernel]);
    const char *overrides[] = {
        backend,
        kernel,
        "structure.cells=[6,4]",
        "output.precision=double",
        "output.trajectory_every=700",
        "stages=({steps=1001;}, {steps=0;}, {steps=500; timestep=0.5;}, {steps=1499;})"};
    md_options options = {.config_path = MD_DATA "/../configs/graphene.cfg",
                          .overrides = overrides,
                          .override_count = 6,
                          .output_path = output,
                          .overwrite = true};
    md_simulation *simulation = NULL;
    ASSERT_OK(md_simulation_create(&options, &simulation, &error));
    return simulation;
}

static void assert_same_frames(const char *path_a, const char *path_b, int frames) {
    md_trajectory *a = NULL, *b = NULL;
    ASSERT_OK(md_trajectory_open(path_a, &a, &error));
    ASSERT_OK(md_trajectory_open(path_b, &b, &error));
    for (int frame = 0; frame <= frames; frame++) {
        const md_snapshot *x = NULL, *y = NULL;
        ASSERT_OK(md_trajectory_next(a, &x, &error));
        ASSERT_OK(md_trajectory_next(b, &y, &error));
        assert_int_equal(x->frame.count, frame < frames ? 96 : 0);
        for (int f = MD_FIELD_POSITION; f <= MD_FIELD_VELOCITY; f++)
            ASSERT_ALL_NEAR(md_field_names[f], x->frame.field[f], y->frame.field[f],
                            md_frame_length(&x->frame, f), 0);
    }
    md_trajectory_close(a);
    md_trajectory_close(b);
}

/* The two simulations live side by side. */
static void a_thousand_calls_through_stages_equal_one(void **state) {
    (void)state;
    char paths[2][64];
    for (int k = 0; k < 2; k++)
        snprintf(paths[k], sizeof paths[k], "library-%d-%d.h5md", (int)getpid(), k);
    md_simulation *calls = create(paths[0]), *whole = create(paths[1]);
    int64_t allocations = md_simulation_report(calls).device_allocations;
    for (int call = 0; call < 1000; call++)
        ASSERT_OK(md_simulation_advance(calls, 3, &error));
    ASSERT_OK(md_simulation_advance(whole, INT64_MAX, &error));

    md_report a = md_simulation_report(calls), b = md_simulation_report(whole);
    assert_int_equal(a.step, 3000);
    assert_int_equal(a.device_allocations, allocations);
    ASSERT_NEAR(a.time, 2750, 0);
    ASSERT_NEAR(a.potential_energy, b.potential_energy, 0);
    ASSERT_OK(md_simulation_close(calls, &error));
    md_simulation_destroy(calls);
    md_simulation_destroy(whole);
    assert_same_frames(paths[0], paths[1], 6);
    for (int k = 0; k < 2; k++) {
        char checkpoint[160];
        snprintf(checkpoint, sizeof checkpoint, "%s.ckpt", paths[k]);
        assert_int_equal(unlink(paths[k]) | unlink(checkpoint), 0);
    }
}

int main(int argc, char **argv) {
    engine = engine_from_words(argc - 1, argv + 1);
    const struct CMUnitTest library[] = {
        cmocka_unit_test(a_thousand_calls_through_stages_equal_one),
    };
    return exit_status(RUN_SUITE(library));
}
