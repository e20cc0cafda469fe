/* Free atoms outlive many lists of the pair forces, and bounce off reflecting walls. */
#include "conformance/test_case.h"

#include "model/elements.h"

enum { ARGON = 18 };

#define GAS MD_DATA "/forces/gas.cfg" /* walls reflect at z = -10 and 19 */

/* Turns every nth atom into argon, and lifts it to one of five heights above or below the sheet. */
static test_case gas_around(md_system sheet, int every, double speed) {
    uint32_t counter = 0;
    for (int i = 0, placed = 0; i < sheet.count; i += every, placed++) {
        ASSERT_OK(md_system_set_element(&sheet, i, ARGON, &error));
        sheet.position[2][i] = (const double[]){-8, 4, 8.5, 13, 17.5}[placed % 5];
        for (int c = 0; c < 3; c++)
            sheet.velocity[c][i] = draw(&counter, -speed, speed);
    }
    test_case t = test_case_of(sheet);
    t.potential = GAS;
    return t;
}

static void gas_that_moves_many_skins(void **state) {
    (void)state;
    test_case t = gas_around(make_sheet(7, 4, 300), 7, 0.06);
    t.integrator.timestep = 0.5;
    fixture_destroy(confirm_as_it_runs(&t, 10));
}

/* Atoms come within the cutoff, though they hardly move in the reference cell. */
static void gas_in_a_shrinking_cell(void **state) {
    (void)state;
    test_case t = gas_around(make_sheet(6, 5, 0), 1, 0);
    t.integrator.timestep = 1e-3;
    t.integrator.cell.load = md_matrix_dyad(Y, Y);
    t.integrator.cell.load_rate = -1.75;
    fixture_destroy(confirm_as_it_runs(&t, 10));
}

static void gas_follows_the_reference_off_walls(void **state) {
    (void)state;
    test_case t = gas_around(make_sheet(7, 4, 300), 7, 0.01);
    t.integrator.timestep = 0.05; /* the vacancies rebond */
    t.system.position[2][0] = -9.95;
    t.system.velocity[2][0] = -0.01;
    fixture *r = follow(&t);
    ASSERT_NEAR(r->frame.field[MD_FIELD_VELOCITY][2], 0.01, 1e-3);
    fixture_destroy(r);
}

/* From z = -8, 50 angstrom of flight go 2 down, 29 up and 19 down. No pair force acts on it. */
static void gas_atom_bounces_between_walls(void **state) {
    (void)state;
    md_system system;
    ASSERT_OK(md_system_create(&system, 1, &error));
    ASSERT_OK(md_system_set_element(&system, 0, MD_CARBON, &error));
    system.position[2][0] = -8;
    md_scatter(system.velocity, 0, (double[]){0.5, 0, -1});
    test_case t = test_case_of(system);
    t.potential = GAS;
    fixture *r = follow(&t);
    ASSERT_ALL_NEAR("position", r->frame.field[MD_FIELD_POSITION], ((const double[]){25, 0, 0}), 3,
                    1e-7);
    ASSERT_NEAR(r->frame.field[MD_FIELD_VELOCITY][2], -1, 0);
    fixture_destroy(r);
}

static void gas_atom_that_jumps_a_soft_wall_stops_the_run(void **state) {
    (void)state;
    md_system system = make_sheet(5, 3, 0);
    for (int i = 0; i < system.count; i++)
        system.position[2][i] = 10;
    system.velocity[2][0] = -8;
    fixture *r = fixture_create(&system, MD_DATA "/forces/lj93-sheet.cfg", &engine);
    md_error error;
    fixture_advance(r, 1, 0);
    assert_int_equal(md_backend_advance(r->backend, 5, &error), MD_FAILED);
    ASSERT_CONTAINS(error.message, "blew up at step");
    fixture_destroy(r);
    md_system_destroy(&system);
}

int run_gas_suite(void) {
    const struct CMUnitTest gas[] = {
        cmocka_unit_test(gas_that_moves_many_skins),
        cmocka_unit_test(gas_in_a_shrinking_cell),
        cmocka_unit_test(gas_follows_the_reference_off_walls),
        cmocka_unit_test(gas_atom_bounces_between_walls),
        cmocka_unit_test(gas_atom_that_jumps_a_soft_wall_stops_the_run),
    };
    return RUN_SUITE(gas);
}
