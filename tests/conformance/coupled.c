/* Every kind of driven step follows the reference backend, and keeps its books. */
#include "conformance/suites.h"

#include "model/elements.h"

enum { STEPS = 200, MOST_ATOMS = 512 };

typedef struct {
    md_system system;
    const char *potential;
    md_protocol protocol;
    uint8_t roles[MOST_ATOMS];
} trial;

static const double X[3] = {1, 0, 0}, Y[3] = {0, 1, 0};

static trial trial_of(md_system system) {
    assert_true(system.count <= MOST_ATOMS);
    return (trial){system,
                   CARBON,
                   {.timestep = 0.25,
                    .steps = STEPS,
                    .seed = 7,
                    .atoms = system.count,
                    .mass = md_system_total_mass(&system) / MD_ACCELERATION_UNIT},
                   {0}};
}

/* With isotopes, and vacancies for the irregular path. */
static trial warm_sheet(void) {
    trial t = trial_of(make_vacant_sheet(10, 7, 900, 0.01));
    for (int i = 0; i < t.system.count; i += 3)
        t.system.mass[i] = 13;
    return trial_of(t.system);
}

static void add_bath(trial *t, md_thermostat thermostat, int atoms) {
    t->protocol.bath[t->protocol.bath_count++] = (md_bath){thermostat, {300, 500}, 20, 3.0 * atoms};
}

static void free_mode(trial *t, const double u[3], const double w[3], double pull_per_atom) {
    md_cell_rule *cell = &t->protocol.cell;
    cell->mode[cell->count] = md_matrix_dyad(u, w);
    cell->pull[cell->count++] = pull_per_atom * t->system.count;
    cell->inertia = 60.0 * t->system.count * 20 * 20;
    cell->friction = 0.05;
}

static void hold(trial *t, int i, double speed) {
    t->protocol.holds_atoms = true;
    t->roles[i] = MD_ROLE_HELD;
    md_scatter(t->system.velocity, i, (double[]){speed, 0, 0});
}

static rig *start(const trial *t, const md_engine_settings *on) {
    rig *r = rig_create(&t->system, t->potential, on);
    ASSERT_OK(md_backend_begin(r->backend, &t->protocol, &t->system, t->roles, &error));
    rig_continue(r, 0);
    return r;
}

static double conserved(const rig *r) {
    return rig_energy_per_atom(r) + md_control_balance(&r->backend->control) / r->system.count;
}

static void step_and_take_back(const trial *t, rig *r) {
    md_backend_state saved = {0};
    ASSERT_OK(md_backend_save(r->backend, &saved, &error));
    rig_continue(r, 3);
    ASSERT_OK(md_backend_restore(r->backend, &saved, &t->system, t->roles, &error));
    md_backend_state_destroy(&saved);
}

/* The same engine in other calls, and on the GPU by another kernel on other tiles. */
static void assert_repeats(const trial *t, const rig *whole) {
    md_engine_settings other = engine;
    other.kernel = MD_KERNEL_FLAT;
    other.diagnostics.many_steps = !engine.diagnostics.many_steps;
    other.diagnostics.tile_atoms = 97;
    other.diagnostics.delay_warps = true;
    rig *pieces = start(t, &other);
    rig_continue(pieces, 1);
    rig_continue(pieces, 76);
    step_and_take_back(t, pieces);
    rig_continue(pieces, STEPS - 77);
    assert_same_bits(whole, pieces);
    ASSERT_NEAR(conserved(pieces), conserved(whole), 0);
    rig_destroy(pieces);
}

/* Destroys the trial's system. The caller destroys the rig. */
static rig *follow(trial *t) {
    md_engine_settings plain = reference_engine();
    rig *r = start(t, &engine), *expected = start(t, &plain);
    double before = conserved(r), allowed = tolerances_for(r->backend->precision)->position;
    rig_continue(r, STEPS);
    rig_continue(expected, STEPS);

    size_t length = md_frame_length(&r->frame, MD_FIELD_POSITION);
    ASSERT_ALL_NEAR("position", r->frame.field[MD_FIELD_POSITION],
                    expected->frame.field[MD_FIELD_POSITION], length, allowed);
    ASSERT_ALL_NEAR("velocity", r->frame.field[MD_FIELD_VELOCITY],
                    expected->frame.field[MD_FIELD_VELOCITY], length, allowed / 2);
    ASSERT_ALL_NEAR("cell", (const double *)r->frame.cell.vector,
                    (const double *)expected->frame.cell.vector, 9, allowed);
    ASSERT_NEAR(conserved(r), conserved(expected), tolerances_for(MD_PRECISION_MIXED)->energy);
    if (!md_protocol_minimizes(&t->protocol))
        ASSERT_NEAR(conserved(r), before, 2e-4);
    if (t->protocol.indenter.radius == 0 && t->protocol.drive_share == 0)
        rig_confirm_forces(r, t->potential);
    assert_repeats(t, r);
    rig_destroy(expected);
    md_system_destroy(&t->system);
    return r;
}

/* The books are worth checking only if much more was exchanged than they may be off by. */
static void follow_and_expect_exchange(trial *t) {
    rig *r = follow(t);
    assert_true(fabs(md_control_balance(&r->backend->control)) > 2e-3 * r->system.count);
    rig_destroy(r);
}

static void driven_nose_hoover(void **state) {
    (void)state;
    trial t = warm_sheet();
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 1);
    follow_and_expect_exchange(&t);
}

static void driven_bussi(void **state) {
    (void)state;
    trial t = warm_sheet();
    add_bath(&t, MD_BUSSI, t.system.count - 1);
    follow_and_expect_exchange(&t);
}

static void driven_langevin_keeps_the_momentum_at_zero(void **state) {
    (void)state;
    trial t = warm_sheet();
    add_bath(&t, MD_LANGEVIN, t.system.count - 1);
    t.protocol.stills_momentum = true;
    rig *r = follow(&t);
    assert_true(largest_magnitude(r->backend->totals.momentum, 3) < 1e-5); /* one atom has 0.1 */
    rig_destroy(r);
}

static void driven_npt_of_an_alloy(void **state) {
    (void)state;
    md_system system = make_sheet(10, 7, 900);
    for (int i = 0; i < system.count; i += 7)
        ASSERT_OK(md_system_set_element(&system, i, i % 2 ? MD_BORON : MD_NITROGEN, &error));
    trial t = trial_of(system);
    t.potential = BNC;
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 1);
    free_mode(&t, X, X, 2);
    free_mode(&t, Y, Y, 0);
    free_mode(&t, X, Y, 0.5);
    follow_and_expect_exchange(&t);
}

static void driven_npt_by_bussi(void **state) {
    (void)state;
    trial t = warm_sheet();
    add_bath(&t, MD_BUSSI, t.system.count - 1);
    free_mode(&t, X, X, -0.2);
    free_mode(&t, Y, Y, 1);
    follow_and_expect_exchange(&t);
}

static void driven_tension_with_a_free_side(void **state) {
    (void)state;
    trial t = warm_sheet();
    add_bath(&t, MD_LANGEVIN, t.system.count - 1);
    free_mode(&t, X, X, 0);
    t.protocol.cell.load = md_matrix_dyad(Y, Y);
    t.protocol.cell.load_rate = 1e-3;
    double length = t.system.cell.vector[1][1];
    rig *r = follow(&t);
    ASSERT_NEAR(r->frame.cell.vector[1][1] / length, 1.05, 1e-9);
    rig_destroy(r);
}

/* Second neighbours come within the cutoff, though they hardly move in the first cell. */
static void driven_compression_finds_new_bonds(void **state) {
    (void)state;
    trial t = trial_of(make_sheet(10, 7, 1));
    t.protocol.timestep = 0.02;
    t.protocol.cell.load = md_matrix_dyad(X, X);
    t.protocol.cell.load_rate = -0.05;
    rig *r = start(&t, &engine);
    rig_continue(r, STEPS);
    assert_true(r->frame.cell.vector[0][0] / 10 < r->potential.cutoff - 0.1);
    rig_confirm_forces(r, CARBON);
    assert_repeats(&t, r);
    rig_destroy(r);
    md_system_destroy(&t.system);
}

/* Pristine, since a vacancy's bonds would cross the cutoff zone in a few of these steps. */
static void driven_shear(void **state) {
    (void)state;
    trial t = trial_of(make_sheet(10, 7, 900));
    t.protocol.cell.load = md_matrix_dyad(X, Y);
    t.protocol.cell.load_rate = 2e-3;
    follow_and_expect_exchange(&t);
}

static void driven_groups(void **state) {
    (void)state;
    trial t = warm_sheet();
    for (int i = 0; i < t.system.count; i++)
        t.roles[i] = i < 80 ? 0 : i < 160 ? 1 : i < 200 ? 2 : MD_ROLE_FREE;
    add_bath(&t, MD_LANGEVIN, 80);
    add_bath(&t, MD_NOSE_HOOVER, 80);
    add_bath(&t, MD_BUSSI, 40);
    for (int i = 220; i < t.system.count; i++)
        hold(&t, i, i < 250 ? 0 : 4e-3);
    double fixed = t.system.position[0][230], moved = t.system.position[0][260];
    rig *r = follow(&t);
    ASSERT_NEAR(r->frame.field[MD_FIELD_POSITION][690], fixed, 1e-7);
    ASSERT_NEAR(r->frame.field[MD_FIELD_POSITION][780], moved + 0.2, 1e-5);
    rig_destroy(r);
}

/* The sphere is at a corner of the cell, and so meets periodic images. */
static void driven_indentation(void **state) {
    (void)state;
    trial t = warm_sheet();
    t.protocol.indenter =
        (md_indenter){6, 10, 0.03, {0.3, 0.2, 6}, t.system.cell, md_cell_axes(&t.system.cell)};
    hold(&t, 140, 0);
    follow_and_expect_exchange(&t);
}

static void drive_heat(trial *t) {
    t->protocol.current_roles = 1;
    t->protocol.normal[2] = 1;
    t->protocol.drive[1] = 0.02;
    t->protocol.drive_share = 1.0 / t->system.count;
}

static void driven_heat_current(void **state) {
    (void)state;
    trial t = warm_sheet();
    drive_heat(&t);
    rig *r = follow(&t);
    assert_true(r->backend->control.ledger.work > 0.1);
    rig_destroy(r);
}

static void driven_heat_current_in_a_bath(void **state) {
    (void)state;
    trial t = warm_sheet();
    add_bath(&t, MD_NOSE_HOOVER, t.system.count - 1);
    drive_heat(&t);
    follow_and_expect_exchange(&t);
}

/* The tap's rows are 2 steps apart and wrap, so row 3 has the last step. */
static void driven_tap(void **state) {
    (void)state;
    enum { TAPPED = 40, ROWS = 32 };
    trial t = warm_sheet();
    int slot[MOST_ATOMS];
    static float value[ROWS][TAPPED][MD_TAP_WIDTH];
    for (int i = 0; i < t.system.count; i++)
        slot[i] = i % 5 == 0 && i / 5 < TAPPED ? i / 5 : -1;
    t.protocol.current_roles = 1;
    t.protocol.tap = (md_tap){TAPPED, 2, ROWS, {0.6, 0.8, 0}, slot, &value[0][0][0]};
    rig *r = start(&t, &engine);
    rig_continue(r, STEPS);
    ASSERT_OK(md_backend_read_tap(r->backend, &error));
    for (size_t k = 0; k < 3 * (size_t)TAPPED; k++) {
        size_t atom = 5 * (k / 3), b = k % 3;
        const double *virial = &r->frame.field[MD_FIELD_VIRIAL][9 * atom];
        ASSERT_NEAR(value[3][k / 3][b], r->frame.field[MD_FIELD_VELOCITY][3 * atom + b], 1e-8);
        ASSERT_NEAR(value[3][k / 3][3 + b], 0.6 * virial[b] + 0.8 * virial[3 + b], 1e-5);
    }
    rig_destroy(r);
    md_system_destroy(&t.system);
}

/* The current that is summed within the steps is the one in the totals, with its part along z. */
static void driven_current_is_that_of_the_totals(void **state) {
    (void)state;
    trial t = warm_sheet();
    t.protocol.current_roles = 1;
    t.protocol.normal[2] = 1;
    rig *r = start(&t, &engine);
    double integral[6] = {0};
    for (int step = 0; step < 20; step++) {
        rig_continue(r, 1);
        for (int c = 0; c < 3; c++) {
            integral[c] += t.protocol.timestep * r->backend->totals.heat_current[c];
            integral[3 + c] += t.protocol.timestep * r->backend->totals.heat_current_z[c];
        }
    }
    assert_true(largest_magnitude(integral + 3, 2) > 1e-3);
    ASSERT_ALL_NEAR("current", r->backend->control.ledger.current, integral, 6, 1e-6);
    rig_destroy(r);
    md_system_destroy(&t.system);
}

static void driven_fire_with_the_cell(void **state) {
    (void)state;
    trial t = trial_of(make_vacant_sheet(10, 7, 0, 0.004));
    uint32_t counter = 0;
    for (int k = 0; k < 2 * t.system.count; k++)
        t.system.position[k % 2][k / 2] += draw(&counter, -0.05, 0.05);
    t.protocol.timestep = 0.2;
    t.protocol.tolerance = 1e-9;
    free_mode(&t, X, X, 0);
    free_mode(&t, Y, Y, 1);
    hold(&t, 5, 0);
    rig_destroy(follow(&t));
}

int run_driven_suite(void) {
    const struct CMUnitTest driven[] = {
        cmocka_unit_test(driven_nose_hoover),
        cmocka_unit_test(driven_bussi),
        cmocka_unit_test(driven_langevin_keeps_the_momentum_at_zero),
        cmocka_unit_test(driven_npt_of_an_alloy),
        cmocka_unit_test(driven_npt_by_bussi),
        cmocka_unit_test(driven_tension_with_a_free_side),
        cmocka_unit_test(driven_compression_finds_new_bonds),
        cmocka_unit_test(driven_shear),
        cmocka_unit_test(driven_groups),
        cmocka_unit_test(driven_indentation),
        cmocka_unit_test(driven_heat_current),
        cmocka_unit_test(driven_heat_current_in_a_bath),
        cmocka_unit_test(driven_tap),
        cmocka_unit_test(driven_current_is_that_of_the_totals),
        cmocka_unit_test(driven_fire_with_the_cell),
    };
    return RUN_SUITE(driven);
}
