/* The five classic CUDA failures of docs/architecture.md. */
#include "gpu/suites.h"

#include "base/memory.h"
#include "integrate/totals.h"

#include <cuda_runtime_api.h>

#define AIREBO MD_DATA "/reference/rebo/airebo.cfg"

static void assert_buffers_are_reused(const char *potential) {
    static const double STAGE_TIMESTEPS[] = {1, 0.5, 0.25, 1};
    md_system system = make_sheet(20, 12, 600);
    fixture *calls = fixture_create(&system, potential, &engine),
            *whole = fixture_create(&system, potential, &engine);
    int64_t allocations = calls->backend->device_allocations;
    assert_true(allocations > 0);
    for (int stage = 0; stage < MD_COUNT_OF(STAGE_TIMESTEPS); stage++) {
        for (int call = 0; call < 250; call++)
            fixture_advance(calls, STAGE_TIMESTEPS[stage], 3);
        fixture_advance(whole, STAGE_TIMESTEPS[stage], 750);
    }
    assert_int_equal(calls->backend->device_allocations, allocations);
    assert_same_bits(calls, whole);
    fixture_destroy(whole);
    fixture_destroy(calls);
    md_system_destroy(&system);
}

static void buffers_are_reused_across_calls(void **state) {
    (void)state;
    assert_buffers_are_reused(CARBON);
    assert_buffers_are_reused(AIREBO);
}

static void assert_totals_are_the_sums(const fixture *r) {
    md_totals sum = {0};
    double *const *field = r->frame.field;
    for (size_t i = 0; i < (size_t)r->system.count; i++) {
        md_totals atom =
            md_totals_of_atom(r->system.mass[i], &field[MD_FIELD_VELOCITY][3 * i],
                              field[MD_FIELD_ENERGY][i], &field[MD_FIELD_VIRIAL][9 * i]);
        md_totals_add(&sum, &atom);
    }
    double expected[MD_TOTALS_LENGTH], actual[MD_TOTALS_LENGTH];
    memcpy(expected, &sum, sizeof sum);
    memcpy(actual, &r->backend->totals, sizeof sum);
    ASSERT_ALL_NEAR("totals", actual, expected, MD_TOTALS_LENGTH, 1e-10 * r->system.count);
}

static void the_last_block_finishes_the_sum(void **state) {
    (void)state;
    static const int SIZES[] = {1, 31, 33, 257, 1001, 20011};
    for (int k = 0; k < 2 * MD_COUNT_OF(SIZES); k++) {
        md_engine_settings tested = engine;
        tested.diagnostics.delay_warps = k % 2;
        tested.diagnostics.tile_atoms = 45;
        md_system system = make_sheet(100, 51, 600);
        system.count = SIZES[k / 2];
        fixture *r = fixture_create(&system, CARBON, &tested);
        for (int launch = 0; launch < 20; launch++) {
            fixture_advance(r, 0.25, 1);
            assert_totals_are_the_sums(r);
        }
        fixture_destroy(r);
        md_system_destroy(&system);
    }
}

static void assert_failed_child_is_named(const char *source) {
    md_system system = make_sheet(5, 3, 600);
    md_potential potential = load_potential(source, &system);
    md_backend_input input = {&system, &potential, engine, 0};
    input.engine.diagnostics.fail_child_launch = true;
    md_backend *backend = NULL;
    md_error error;
    assert_int_equal(md_backend_create(&input, &backend, &error), MD_FAILED);
    ASSERT_CONTAINS(error.message, "child launch of the force kernel failed at step 0");
    md_backend_destroy(backend);

    fixture *r = fixture_create(&system, CARBON, &engine); /* the device is still usable */
    fixture_confirm_forces(r, CARBON);
    fixture_destroy(r);
    md_potential_destroy(&potential);
    md_system_destroy(&system);
}

static void a_failed_child_launch_is_named(void **state) {
    (void)state;
    if (engine.kernel != MD_KERNEL_DYNAMIC)
        skip();
    assert_failed_child_is_named(CARBON);
    assert_failed_child_is_named(AIREBO);
}

/* 50,400 blocks, where an H100 holds 4,224. */
static void a_grid_far_larger_than_the_gpu_completes(void **state) {
    (void)state;
    md_system system = make_sheet(168, 150, 600);
    md_engine_settings tiny_tiles = engine;
    tiny_tiles.diagnostics.tile_atoms = 2;
    fixture *huge = fixture_create(&system, CARBON, &tiny_tiles),
            *usual = fixture_create(&system, CARBON, &engine);
    fixture_advance(huge, 1, 20);
    fixture_advance(usual, 1, 20);
    assert_false(huge->backend->many_steps);
    assert_same_bits(huge, usual);
    fixture_destroy(usual);
    fixture_destroy(huge);
    md_system_destroy(&system);
}

/* For an engine that is set up to fail at taking many steps in a launch. */
static void assert_falls_back(const md_engine_settings *hindered) {
    if (engine.kernel != MD_KERNEL_FLAT || !engine.diagnostics.many_steps)
        skip();
    md_system system = make_sheet(30, 20, 600);
    fixture *r = fixture_create(&system, CARBON, hindered),
            *usual = fixture_create(&system, CARBON, &engine);
    assert_true(r->backend->many_steps);
    fixture_advance(r, 1, 100);
    fixture_advance(usual, 1, 100);
    assert_false(r->backend->many_steps);
    assert_true(usual->backend->many_steps);
    assert_same_bits(r, usual);
    fixture_destroy(usual);
    fixture_destroy(r);
    md_system_destroy(&system);
}

static void a_wait_that_times_out_is_rolled_back(void **state) {
    (void)state;
    md_engine_settings impatient = engine;
    impatient.diagnostics.poll_limit = 1;
    impatient.diagnostics.delay_warps = true;
    assert_falls_back(&impatient);
}

static void a_refused_cooperative_launch_is_done_without(void **state) {
    (void)state;
    md_engine_settings refused = engine;
    refused.diagnostics.fail_cooperative_launch = true;
    assert_falls_back(&refused);
}

/* Without either barrier, a warp that is not held back reads what a delayed one has yet to write.
 */
static void barriers_hold_with_delayed_warps(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(20, 12, 600, 0.01);
    md_engine_settings delayed = engine;
    delayed.diagnostics.delay_warps = true;
    delayed.diagnostics.tile_atoms = 160;
    fixture *r = fixture_create(&system, CARBON, &delayed),
            *usual = fixture_create(&system, CARBON, &engine);
    fixture_advance(r, 0.25, 20);
    fixture_advance(usual, 0.25, 20);
    fixture_confirm_forces(r, CARBON);
    assert_same_bits(r, usual);
    fixture_destroy(usual);
    fixture_destroy(r);
    md_system_destroy(&system);
}

int run_failure_suite(void) {
    const struct CMUnitTest failures[] = {
        cmocka_unit_test(buffers_are_reused_across_calls),
        cmocka_unit_test(the_last_block_finishes_the_sum),
        cmocka_unit_test(a_failed_child_launch_is_named),
        cmocka_unit_test(a_grid_far_larger_than_the_gpu_completes),
        cmocka_unit_test(a_wait_that_times_out_is_rolled_back),
        cmocka_unit_test(a_refused_cooperative_launch_is_done_without),
        cmocka_unit_test(barriers_hold_with_delayed_warps),
    };
    return RUN_SUITE(failures);
}
