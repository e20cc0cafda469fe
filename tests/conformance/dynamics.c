/* What must hold by mathematics alone. */
#include "conformance/suites.h"

#include "base/memory.h"
#include "model/elements.h"
#include "model/velocities.h"

#define AIREBO MD_DATA "/reference/rebo/airebo.cfg"

/* The root mean square of the energy's error over 40 fs. */
static double energy_error(const md_system *system, double timestep) {
    fixture *r = fixture_create(system, CARBON, &engine);
    double start = fixture_energy_per_atom(r), sum = 0;
    for (int sample = 0; sample < 20; sample++) {
        fixture_advance(r, timestep, llround(2 / timestep));
        sum += pow(fixture_energy_per_atom(r) - start, 2);
    }
    fixture_destroy(r);
    return sqrt(sum / 20);
}

static void the_energy_error_is_second_order(void **state) {
    (void)state;
    md_system system = make_sheet(5, 3, 1200);
    double coarse = energy_error(&system, 1), middle = energy_error(&system, 0.5);
    ASSERT_NEAR(log2(coarse / middle), 2, 0.1);
    ASSERT_NEAR(log2(middle / energy_error(&system, 0.25)), 2, 0.1);
    md_system_destroy(&system);
}

static void reversed_velocities_retrace_the_path(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(6, 4, 600, 0.02);
    fixture *forth = fixture_create(&system, CARBON, &engine);
    fixture *start = fixture_create(&system, CARBON, &engine);
    fixture_advance(forth, 0.25, 200);
    size_t length = md_frame_length(&start->frame, MD_FIELD_POSITION);
    const double *origin = start->frame.field[MD_FIELD_POSITION];
    assert_true(largest_difference(forth->frame.field[MD_FIELD_POSITION], origin, length) > 0.1);

    md_system turned = fixture_state(forth);
    for (size_t k = 0; k < length; k++)
        turned.velocity[k % 3][k / 3] *= -1;
    fixture *back = fixture_create(&turned, CARBON, &engine);
    fixture_advance(back, 0.25, 200);
    ASSERT_ALL_NEAR("position", back->frame.field[MD_FIELD_POSITION], origin, length,
                    tolerances_for(engine.precision)->position);
    fixture_destroy(back);
    fixture_destroy(start);
    fixture_destroy(forth);
    md_system_destroy(&turned);
    md_system_destroy(&system);
}

/* Hot enough for bonds to break and lists to be rebuilt, at steps that the calls do not share. */
static void dividing_a_run_changes_no_bit(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(8, 5, 9000, 0.03);
    fixture *whole = fixture_create(&system, CARBON, &engine);
    fixture *pieces = fixture_create(&system, CARBON, &engine);
    fixture_advance(whole, 0.25, 465);
    for (int steps = 1; steps <= 30; steps++)
        fixture_advance(pieces, 0.25, steps);
    assert_true(whole->backend->list_builds > 1);
    assert_same_bits(whole, pieces);
    fixture_destroy(pieces);
    fixture_destroy(whole);
    md_system_destroy(&system);
}

static void assert_threads_change_no_bit(const char *potential, int steps) {
    if (engine.backend != MD_BACKEND_CPU)
        skip();
    md_system system = make_vacant_sheet(30, 14, 5000, 0.02);
    fixture *fixtures[2];
    for (int k = 0; k < 2; k++) {
        md_engine_settings threaded = engine;
        threaded.threads = k ? 3 : 1;
        fixtures[k] = fixture_create(&system, potential, &threaded);
        fixture_advance(fixtures[k], 0.5, steps);
    }
    ASSERT_CONTAINS(fixtures[1]->backend->hardware, "3 CPU threads");
    assert_same_bits(fixtures[0], fixtures[1]);
    fixture_destroy(fixtures[0]);
    fixture_destroy(fixtures[1]);
    md_system_destroy(&system);
}

static void threads_change_no_bit(void **state) {
    (void)state;
    assert_threads_change_no_bit(CARBON, 100);
}

static void threads_change_no_bit_of_airebo(void **state) {
    (void)state;
    assert_threads_change_no_bit(AIREBO, 8);
}

/* Each atom of diamond has four bonds, and close pairs that four bonds part. The cell is thinner
 * than the range. */
static void airebo_holds_in_diamond_at_the_limit_of_coordinates(void **state) {
    (void)state;
    md_system system = read_system("reference/rebo/diamond.airebo.xyz");
    md_velocities_draw(&system, 4000, 1);
    /* Out there, the GPU's positions in double have more bits than the frame that is compared. */
    bool finer = engine.backend == MD_BACKEND_CUDA && engine.precision == MD_PRECISION_DOUBLE;
    double far = finer ? 1e5 : 0.99 * MD_MAX_COORDINATE;
    for (int i = 0; i < system.count; i++)
        for (int c = 0; c < 3; c++)
            system.position[c][i] += c == 1 ? -far : far;
    fixture *r = fixture_create(&system, AIREBO, &engine);
    fixture_advance(r, 0.5, 10);
    fixture_confirm_forces(r, AIREBO);
    fixture_destroy(r);
    md_system_destroy(&system);
}

static void precision_holds_far_from_the_origin(void **state) {
    (void)state;
    md_system system = read_system("reference/forces/sheet_thermal.xyz");
    for (int i = 0; i < system.count; i++)
        for (int c = 0; c < 3; c++)
            system.position[c][i] += c == 1 ? -65536 - 8 : 16384 - 8; /* across a wrap of words */
    fixture *r = fixture_create(&system, CARBON, &engine);
    for (int k = 0; k < 3 * system.count; k++)
        ASSERT_NEAR(r->frame.field[MD_FIELD_POSITION][k], system.position[k % 3][k / 3], 1e-7);
    fixture_advance(r, 0.5, 20);
    fixture_confirm_forces(r, CARBON);
    fixture_destroy(r);
    md_system_destroy(&system);
}

static void a_lone_atom_flies_straight(void **state) {
    (void)state;
    md_system system;
    ASSERT_OK(md_system_create(&system, 1, &error));
    ASSERT_OK(md_system_set_element(&system, 0, MD_CARBON, &error));
    system.velocity[0][0] = 2;
    fixture *r = fixture_create(&system, CARBON, &engine);
    fixture_advance(r, 1, 300);
    ASSERT_ALL_NEAR("position", r->frame.field[MD_FIELD_POSITION], ((const double[]){600, 0, 0}), 3,
                    1e-7);
    ASSERT_NEAR(r->backend->totals.potential_energy, 0, 0);
    fixture_destroy(r);
    md_system_destroy(&system);
}

static void a_run_that_blows_up_stops_and_names_the_step(void **state) {
    (void)state;
    md_system system = make_sheet(5, 3, 600);
    fixture *r = fixture_create(&system, CARBON, &engine);
    md_error error;
    fixture_advance(r, 100, 0);
    assert_int_equal(md_backend_advance(r->backend, 1000000000, &error), MD_FAILED);
    ASSERT_CONTAINS(error.message, "blew up at step 2:");
    fixture_destroy(r);
    md_system_destroy(&system);
}

int run_dynamics_suite(void) {
    const struct CMUnitTest dynamics[] = {

        cmocka_unit_test(the_energy_error_is_second_order),
        cmocka_unit_test(reversed_velocities_retrace_the_path),
        cmocka_unit_test(dividing_a_run_changes_no_bit),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(threads_change_no_bit_of_airebo),
        cmocka_unit_test(airebo_holds_in_diamond_at_the_limit_of_coordinates),
        cmocka_unit_test(precision_holds_far_from_the_origin),
        cmocka_unit_test(a_lone_atom_flies_straight),
        cmocka_unit_test(a_run_that_blows_up_stops_and_names_the_step),
    };
    return RUN_SUITE(dynamics);
}
