/* Kernels, launch lengths, tiles and timing change no bit. */
#include "gpu/suites.h"

#include "base/memory.h"
#include "model/elements.h"

/* Holds the engine under test, with its warps delayed, to the flat kernel at one launch a step and
 * on other tiles. Destroys the system, and returns the tested engine's number of list builds. */
static int64_t assert_repeats(md_system *system, const char *potential, double timestep,
                              int steps) {
    md_engine_settings tested = engine, one_step = engine;
    tested.diagnostics.delay_warps = true;
    one_step.kernel = MD_KERNEL_FLAT;
    one_step.diagnostics.many_steps = false;
    one_step.diagnostics.tiles = true;
    one_step.diagnostics.tile_atoms = 111;
    fixture *a = fixture_create(system, potential, &tested),
            *b = fixture_create(system, potential, &one_step);
    assert_int_equal(a->backend->many_steps, engine.kernel == MD_KERNEL_FLAT &&
                                                 engine.diagnostics.many_steps &&
                                                 a->potential.bonded.force->reference);
    fixture_advance(a, timestep, steps);
    fixture_advance(b, timestep, steps);
    assert_same_bits(a, b);
    fixture_confirm_forces(a, potential);
    int64_t builds = a->backend->list_builds;
    fixture_destroy(a);
    fixture_destroy(b);
    md_system_destroy(system);
    return builds;
}

static void a_pristine_sheet_repeats(void **state) {
    (void)state;
    md_system system = make_sheet(70, 36, 600);
    assert_int_equal(assert_repeats(&system, CARBON, 1, 2000), 1);
}

static void a_hot_sheet_of_three_elements_repeats(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(24, 14, 7000, 0.02);
    for (int i = 0; i < system.count; i += 7)
        ASSERT_OK(md_system_set_element(&system, i, i % 2 ? MD_BORON : MD_NITROGEN, &error));
    assert_true(assert_repeats(&system, BNC, 0.2, 600) > 2);
}

/* An atom is shot through a quiet sheet, and arrives some 400 steps in. */
static void a_bond_that_breaks_in_mid_launch_repeats(void **state) {
    (void)state;
    md_system system = make_sheet(30, 20, 100);
    system.position[0][0] = system.position[0][1000] + 0.2;
    system.position[1][0] = system.position[1][1000];
    system.position[2][0] = 18;
    system.velocity[2][0] = -0.4;
    assert_true(assert_repeats(&system, CARBON, 0.1, 900) > 1);
}

/* Its bonds change at every step, so that queues and exclusions differ in their order each time. */
static void a_hot_sheet_with_hydrogen_repeats(void **state) {
    (void)state;
    const char *const potentials[] = {MD_DATA "/reference/rebo/rebo.cfg",
                                      MD_DATA "/reference/rebo/airebo.cfg"};
    for (int k = 0; k < MD_COUNT_OF(potentials); k++) {
        md_system system = make_vacant_sheet(30, 20, 7000, 0.02);
        for (int i = 0; i < system.count; i += 97)
            ASSERT_OK(md_system_set_element(&system, i, MD_HYDROGEN, &error));
        assert_true(assert_repeats(&system, potentials[k], 0.2, 600) > 2);
    }
}

static void a_hot_sheet_with_nep_repeats(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(30, 20, 20000, 0.02);
    for (int i = 0; i < system.count / 2; i += 7)
        ASSERT_OK(md_system_set_element(&system, i, i % 2 ? MD_BORON : MD_NITROGEN, &error));
    assert_true(assert_repeats(&system, MD_DATA "/reference/nep/nep-made-bcn.cfg", 0.3, 200) > 2);
}

static void a_large_hot_sheet_keeps_its_energy(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(168, 150, 6000, 0.01); /* it settles at 3,000 K or more */
    fixture *r = fixture_create(&system, CARBON, &engine);
    double start = fixture_energy_per_atom(r), worst = 0;
    for (int sample = 0; sample < 10; sample++) {
        fixture_advance(r, 0.1, 1000);
        ASSERT_NEAR(fixture_energy_per_atom(r), start, 2e-4);
        worst = fmax(worst, fabs(fixture_energy_per_atom(r) - start));
    }
    print_message("energy held within %.2g eV/atom, over %d list builds\n", worst,
                  (int)r->backend->list_builds);
    fixture_confirm_forces(r, CARBON);
    fixture_destroy(r);
    md_system_destroy(&system);
}

int run_repeatability_suite(void) {
    const struct CMUnitTest repeatability[] = {
        cmocka_unit_test(a_pristine_sheet_repeats),
        cmocka_unit_test(a_hot_sheet_of_three_elements_repeats),
        cmocka_unit_test(a_hot_sheet_with_hydrogen_repeats),
        cmocka_unit_test(a_hot_sheet_with_nep_repeats),
        cmocka_unit_test(a_bond_that_breaks_in_mid_launch_repeats),
        cmocka_unit_test(a_large_hot_sheet_keeps_its_energy),
    };
    return RUN_SUITE(repeatability);
}
