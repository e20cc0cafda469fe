/* Every kind of coupled step follows the reference backend, and conserves energy. */
#include "conformance/test_case.h"

#include "forces/indenter/indenter.h"
#include "model/elements.h"
#include "structure/surface.h"

/* With isotopes, and vacancies for the general path. */
static test_case warm_sheet(void) {
    test_case t = test_case_of(make_vacant_sheet(10, 7, 900, 0.01));
    for (int i = 0; i < t.system.count; i += 3)
        t.system.mass[i] = 13;
    return test_case_of(t.system);
}

/* The energy tally is tested only if the energy exchanged is well above the tolerance. */
static void follow_and_expect_exchange(test_case *t) {
    fixture *r = follow(t);
    assert_true(fabs(md_integrator_coupling_energy(&r->backend->integrator_state)) >
                2e-3 * r->system.count);
    fixture_destroy(r);
}

static void coupled_nose_hoover(void **state) {
    (void)state;
    test_case t = warm_sheet();
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 1);
    follow_and_expect_exchange(&t);
}

static void coupled_bussi(void **state) {
    (void)state;
    test_case t = warm_sheet();
    add_bath(&t, MD_BUSSI, t.system.count - 1);
    follow_and_expect_exchange(&t);
}

static void coupled_langevin_keeps_the_momentum_at_zero(void **state) {
    (void)state;
    test_case t = warm_sheet();
    add_bath(&t, MD_LANGEVIN, t.system.count - 1);
    t.integrator.zeroes_momentum = true;
    fixture *r = follow(&t);
    assert_true(largest_magnitude(r->backend->totals.momentum, 3) < 1e-5); /* one atom has 0.1 */
    fixture_destroy(r);
}

static void coupled_npt_of_three_elements(void **state) {
    (void)state;
    md_system system = make_sheet(10, 7, 900);
    for (int i = 0; i < system.count; i += 7)
        ASSERT_OK(md_system_set_element(&system, i, i % 2 ? MD_BORON : MD_NITROGEN, &error));
    test_case t = test_case_of(system);
    t.potential = BNC;
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 1);
    free_mode(&t, X, X, 2);
    free_mode(&t, Y, Y, 0);
    free_mode(&t, X, Y, 0.5);
    follow_and_expect_exchange(&t);
}

static void coupled_npt_by_bussi(void **state) {
    (void)state;
    test_case t = warm_sheet();
    add_bath(&t, MD_BUSSI, t.system.count - 1);
    free_mode(&t, X, X, -0.2);
    free_mode(&t, Y, Y, 1);
    follow_and_expect_exchange(&t);
}

static void coupled_tension_with_a_free_side(void **state) {
    (void)state;
    test_case t = warm_sheet();
    add_bath(&t, MD_LANGEVIN, t.system.count - 1);
    free_mode(&t, X, X, 0);
    t.integrator.cell.load = md_matrix_dyad(Y, Y);
    t.integrator.cell.load_rate = 1e-3;
    double length = t.system.cell.vector[1][1];
    fixture *r = follow(&t);
    ASSERT_NEAR(r->frame.cell.vector[1][1] / length, 1.05, 1e-9);
    fixture_destroy(r);
}

/* Second neighbours come within the cutoff, though they hardly move in the reference cell. */
static void coupled_compression_finds_new_bonds(void **state) {
    (void)state;
    test_case t = test_case_of(make_sheet(10, 7, 1));
    t.integrator.timestep = 0.02;
    t.integrator.cell.load = md_matrix_dyad(X, X);
    t.integrator.cell.load_rate = -0.05;
    fixture *r = start(&t, &engine);
    fixture_continue(r, STEPS);
    assert_true(r->frame.cell.vector[0][0] / 10 < r->potential.bonded.cutoff - 0.1);
    fixture_confirm_forces(r, CARBON);
    assert_repeats(&t, r);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* Pristine, since a vacancy's bonds would cross the switching region in a few of these steps. */
static void coupled_shear(void **state) {
    (void)state;
    test_case t = test_case_of(make_sheet(10, 7, 900));
    t.integrator.cell.load = md_matrix_dyad(X, Y);
    t.integrator.cell.load_rate = 2e-3;
    follow_and_expect_exchange(&t);
}

static void coupled_groups(void **state) {
    (void)state;
    test_case t = warm_sheet();
    for (int i = 0; i < t.system.count; i++)
        t.integration_groups[i] = i < 80 ? 0 : i < 160 ? 1 : i < 200 ? 2 : MD_GROUP_FREE;
    add_bath(&t, MD_LANGEVIN, 80);
    add_bath(&t, MD_NOSE_HOOVER, 80);
    add_bath(&t, MD_BUSSI, 40);
    for (int i = 220; i < t.system.count; i++)
        constrain(&t, i, i < 250 ? 0 : 4e-3);
    double fixed = t.system.position[0][230], moved = t.system.position[0][260];
    fixture *r = follow(&t);
    ASSERT_NEAR(r->frame.field[MD_FIELD_POSITION][690], fixed, 1e-7);
    ASSERT_NEAR(r->frame.field[MD_FIELD_POSITION][780], moved + 0.2, 1e-5);
    fixture_destroy(r);
}

/* Two springs and a force act on groups that overlap, and one cell of four atoms rotates. */
static void coupled_group_forces(void **state) {
    (void)state;
    test_case t = warm_sheet();
    uint32_t memberships[MOST_ATOMS] = {0};
    double mass[2] = {0}, centre[3];
    const double omega[3] = {1e-3, 0, 2e-3};
    md_gather(t.system.position, 250, centre);
    for (int i = 0; i < t.system.count; i++) {
        bool on_spring[2] = {i < 100, i >= 60 && i < 150};
        for (int k = 0; k < 2; k++) {
            memberships[i] |= (uint32_t)on_spring[k] << (MD_FIRST_SPRING_BIT + k);
            mass[k] += on_spring[k] * t.system.mass[i] / MD_ACCELERATION_UNIT;
        }
        memberships[i] |= (uint32_t)(i >= 80 && i < 200) << MD_FIRST_FORCE_BIT;
    }
    for (int i = 249; i < 253; i++) {
        double arm[3], v[3];
        constrain(&t, i, 0);
        memberships[i] = 1 << MD_FIRST_MOTION_BIT;
        for (int c = 0; c < 3; c++)
            arm[c] = t.system.position[c][i] - centre[c];
        md_cross(omega, arm, v);
        md_scatter(t.system.velocity, i, v);
    }
    t.integrator.groups = (md_group_forces){
        .count = {.forces = 1, .springs = 2, .motions = 1},
        .force = {{0.05, 0, 0.1}},
        .spring = {{{40, 0, 40}, {4e-3, 0, 0.01}, 1 / mass[0]},
                   {{0, 60, 0}, {0, -4e-3, 0}, 1 / mass[1]}},
        .motion = {{{centre[0], centre[1], centre[2]}, {omega[0], omega[1], omega[2]}}},
        .memberships = memberships};
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 4);
    fixture *r = follow(&t);
    const md_integrator_state *after = &r->backend->integrator_state;
    assert_true(after->tally.work > 0.5 && after->spring[0].work[2] > 0.2);
    fixture_destroy(r);
}

static void coupled_gas_pressure(void **state) {
    (void)state;
    test_case t = warm_sheet();
    uint32_t memberships[MOST_ATOMS];
    int corners[3 * MOST_ATOMS] = {0};
    for (int i = 0; i < t.system.count; i++) {
        t.system.groups[i] = i < 200;
        memberships[i] = t.system.groups[i] << MD_FIRST_PRESSURE_BIT;
    }
    fixture *bonded = fixture_create(&t.system, CARBON, &engine);
    ASSERT_OK(md_surface_find_corners(&t.system, &bonded->potential.bonded, 1, corners, &error));
    fixture_destroy(bonded);
    t.integrator.groups = (md_group_forces){.count.pressures = 1,
                                            .pressure = {{0.02, 0.05}},
                                            .memberships = memberships,
                                            .corners = corners};
    follow_and_expect_exchange(&t);
}

/* The sphere is at a corner of the cell, and so meets periodic images. */
static void coupled_indentation(void **state) {
    (void)state;
    test_case t = warm_sheet();
    t.integrator.sphere = md_indenter_create(6, 10, (double[]){0.3, 0.2, 6}, 0.03);
    constrain(&t, 140, 0);
    follow_and_expect_exchange(&t);
}

static void drive_heat(test_case *t) {
    t->integrator.current_groups = 1;
    t->integrator.normal[2] = 1;
    t->integrator.drive[1] = 0.02;
    t->integrator.drive_share = 1.0 / t->system.count;
}

static void coupled_heat_current(void **state) {
    (void)state;
    test_case t = warm_sheet();
    drive_heat(&t);
    fixture *r = follow(&t);
    assert_true(r->backend->integrator_state.tally.work > 0.1);
    fixture_destroy(r);
}

static void coupled_heat_current_in_a_bath(void **state) {
    (void)state;
    test_case t = warm_sheet();
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 1);
    drive_heat(&t);
    follow_and_expect_exchange(&t);
}

/* The sample rows are 2 steps apart and wrap, so row 3 has the last step. */
static void coupled_samples(void **state) {
    (void)state;
    enum { SAMPLED = 40, ROWS = 32 };
    test_case t = warm_sheet();
    int slot[MOST_ATOMS];
    static float value[ROWS][SAMPLED][MD_SAMPLE_WIDTH];
    for (int i = 0; i < t.system.count; i++)
        slot[i] = i % 5 == 0 && i / 5 < SAMPLED ? i / 5 : -1;
    t.integrator.current_groups = 1;
    t.integrator.samples = (md_samples){SAMPLED, 2, ROWS, {0.6, 0.8, 0}, slot, &value[0][0][0]};
    fixture *r = start(&t, &engine);
    fixture_continue(r, STEPS);
    ASSERT_OK(md_backend_read_samples(r->backend, &error));
    for (size_t k = 0; k < 3 * (size_t)SAMPLED; k++) {
        size_t atom = 5 * (k / 3), b = k % 3;
        const double *virial = &r->frame.field[MD_FIELD_VIRIAL][9 * atom];
        ASSERT_NEAR(value[3][k / 3][b], r->frame.field[MD_FIELD_VELOCITY][3 * atom + b], 1e-8);
        ASSERT_NEAR(value[3][k / 3][3 + b], 0.6 * virial[b] + 0.8 * virial[3 + b], 1e-5);
    }
    const md_backend_ops *ops = r->backend->ops;
    if (ops->keep_samples) { /* the kept samples are in order of time, and outlast later steps */
        static float kept[SAMPLED][MD_SAMPLE_WIDTH][ROWS];
        ASSERT_OK(ops->keep_samples(r->backend, &error));
        fixture_continue(r, 4);
        ASSERT_OK(ops->read_kept_samples(r->backend, &kept[0][0][0], &error));
        for (int k = 0; k < SAMPLED * MD_SAMPLE_WIDTH * ROWS; k++) {
            int row = k % ROWS, c = k / ROWS % MD_SAMPLE_WIDTH, atom = k / ROWS / MD_SAMPLE_WIDTH;
            ASSERT_NEAR(kept[atom][c][row], value[row][atom][c], 0);
        }
    }
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* The current that is summed within the steps is the one in the totals, with its part along z. */
static void coupled_current_is_that_of_the_totals(void **state) {
    (void)state;
    test_case t = warm_sheet();
    t.integrator.current_groups = 1;
    t.integrator.normal[2] = 1;
    fixture *r = start(&t, &engine);
    double integral[6] = {0};
    for (int step = 0; step < 20; step++) {
        fixture_continue(r, 1);
        for (int c = 0; c < 3; c++) {
            integral[c] += t.integrator.timestep * r->backend->totals.heat_current[c];
            integral[3 + c] += t.integrator.timestep * r->backend->totals.heat_current_z[c];
        }
    }
    assert_true(largest_magnitude(integral + 3, 2) > 1e-3);
    ASSERT_ALL_NEAR("current", r->backend->integrator_state.tally.current, integral, 6, 1e-6);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

static void coupled_fire_with_the_cell(void **state) {
    (void)state;
    test_case t = test_case_of(make_vacant_sheet(10, 7, 0, 0.004));
    uint32_t counter = 0;
    for (int k = 0; k < 2 * t.system.count; k++)
        t.system.position[k % 2][k / 2] += draw(&counter, -0.05, 0.05);
    t.integrator.timestep = 0.2;
    t.integrator.tolerance = 1e-9;
    free_mode(&t, X, X, 0);
    free_mode(&t, Y, Y, 1);
    constrain(&t, 5, 0);
    fixture_destroy(follow(&t));
}

int run_coupled_suite(void) {
    const struct CMUnitTest coupled[] = {
        cmocka_unit_test(coupled_nose_hoover),
        cmocka_unit_test(coupled_bussi),
        cmocka_unit_test(coupled_langevin_keeps_the_momentum_at_zero),
        cmocka_unit_test(coupled_npt_of_three_elements),
        cmocka_unit_test(coupled_npt_by_bussi),
        cmocka_unit_test(coupled_tension_with_a_free_side),
        cmocka_unit_test(coupled_compression_finds_new_bonds),
        cmocka_unit_test(coupled_shear),
        cmocka_unit_test(coupled_groups),
        cmocka_unit_test(coupled_group_forces),
        cmocka_unit_test(coupled_gas_pressure),
        cmocka_unit_test(coupled_indentation),
        cmocka_unit_test(coupled_heat_current),
        cmocka_unit_test(coupled_heat_current_in_a_bath),
        cmocka_unit_test(coupled_samples),
        cmocka_unit_test(coupled_current_is_that_of_the_totals),
        cmocka_unit_test(coupled_fire_with_the_cell),
    };
    return RUN_SUITE(coupled);
}
