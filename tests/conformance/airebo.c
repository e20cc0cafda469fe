/* AIREBO's lists stay complete as bonds break and as atoms come within range, and the disordered
 * example reaches every switch of the potential. */
#include "conformance/test_case.h"

#include "forces/rebo/parameters.h"
#include "model/elements.h"

#define AIREBO MD_DATA "/reference/rebo/airebo.cfg"

static test_case airebo_case(md_system system, double timestep, int steps) {
    test_case t = test_case_of(system);
    t.potential = AIREBO;
    t.integrator.timestep = timestep;
    t.integrator.steps = steps;
    return t;
}

/* The fast backends choose for themselves when to rebuild. */
static fixture *run_through_rebuilds(test_case *t, int checks) {
    fixture *r = confirm_as_it_runs(t, (int)t->integrator.steps / checks);
    if (engine.backend == MD_BACKEND_REFERENCE)
        assert_true(r->backend->list_builds > 2);
    return r;
}

static size_t count_bonds(const md_system *system) {
    md_list list;
    ASSERT_OK(md_list_within(&list, system, 2.0, &error));
    size_t bonds = list.first[system->count] / 2;
    md_list_destroy(&list);
    return bonds;
}

static void break_bonds(const char *potential) {
    test_case t = airebo_case(make_sheet(4, 2, 30000), 0.4, 80);
    t.potential = potential;
    fixture *r = run_through_rebuilds(&t, 5);
    md_system end = fixture_state(r);
    assert_true(count_bonds(&end) + 5 < count_bonds(&r->system));
    md_system_destroy(&end);
    fixture_destroy(r);
}

static void airebo_sheet_that_breaks_bonds(void **state) {
    (void)state;
    break_bonds(AIREBO);
}

static void airebo_sheet_that_breaks_bonds_at_a_step(void **state) {
    (void)state;
    break_bonds(MD_DATA "/reference/rebo/airebo-hard.cfg");
}

/* Two benzene molecules in the xy plane, which start `gap` apart along an axis and collide. */
static void collide_molecules(int axis, double gap) {
    const double speed = 0.06;
    md_system system;
    ASSERT_OK(md_system_create(&system, 24, &error));
    for (int i = 0; i < system.count; i++) {
        bool is_carbon = i % 2 == 0, is_second = i >= 12;
        int corner = i / 2;
        double radius = is_carbon ? 1.4 : 2.5, angle = M_PI / 3 * corner + 0.4 * is_second;
        ASSERT_OK(md_system_set_element(&system, i, is_carbon ? MD_CARBON : MD_HYDROGEN, &error));
        md_scatter(system.position, i,
                   (double[]){radius * cos(angle), radius * sin(angle), 0.3 * is_second});
        system.position[axis][i] += gap * is_second;
        system.velocity[axis][i] = is_second ? -speed : speed;
    }
    test_case t = airebo_case(system, 0.5, STEPS);
    fixture *r = run_through_rebuilds(&t, 20);
    double slowest = speed;
    for (int i = 0; i < 12; i++)
        slowest = fmin(slowest, r->frame.field[MD_FIELD_VELOCITY][3 * i + axis]);
    assert_true(slowest < 0.8 * speed);
    fixture_destroy(r);
}

static void airebo_molecules_that_meet_face_on(void **state) {
    (void)state;
    collide_molecules(2, 12.7);
}

static void airebo_molecules_that_meet_edge_on(void **state) {
    (void)state;
    collide_molecules(0, 17.5);
}

/* Atoms come within range, though they hardly move in the reference cell. */
static void airebo_in_a_shrinking_cell(void **state) {
    (void)state;
    md_system system = make_sheet(3, 2, 600);
    system.cell.vector[1][1] *= 1.15;
    for (int i = 0; i < system.count; i++)
        system.position[1][i] *= 1.15;
    test_case t = airebo_case(system, 0.25, 30);
    t.integrator.cell.load = md_matrix_dyad(Y, Y);
    t.integrator.cell.load_rate = -0.035;
    fixture *r = run_through_rebuilds(&t, 6);
    assert_true(r->frame.cell.vector[1][1] < 0.8 * r->system.cell.vector[1][1]);
    fixture_destroy(r);
}

/* Over 300 angstrom long. One atom is knocked out, and flies along it. */
static void airebo_in_a_long_ribbon(void **state) {
    (void)state;
    md_system system = make_sheet(122, 1, 600);
    assert_true(system.cell.vector[0][0] > 300);
    system.cell.periodic[1] = false;
    system.position[2][0] = 3;
    system.velocity[0][0] = -0.8;
    test_case t = airebo_case(system, 0.5, 8);
    fixture_destroy(run_through_rebuilds(&t, 2));
}

static void airebo_atoms_far_outside_the_cell(void **state) {
    (void)state;
    uint32_t counter = 0;
    md_system system = make_vacant_sheet(4, 2, 2000, 0.03);
    if (engine.backend == MD_BACKEND_CUDA)
        round_to_fixed_point(&system);
    for (int i = 0; i < system.count; i++)
        for (int c = 0; c < 2; c++) {
            system.position[c][i] += floor(draw(&counter, -500, 500)) * system.cell.vector[c][c];
            system.velocity[c][i] += 0.3;
        }
    test_case t = airebo_case(system, 0.5, 20);
    fixture_destroy(run_through_rebuilds(&t, 2));
}

/* Whether the energy changes as the end of a switching region moves a little into that region. */
static bool depends_on(fixture *r, double *end) {
    double before = r->backend->totals.potential_energy, kept = *end, after = 0;
    for (int moved = 1; moved >= 0; moved--) {
        *end = kept - moved * 1e-4;
        ASSERT_OK(md_backend_begin(r->backend, &(md_integrator){0}, &r->system, NULL, &error));
        after = moved ? r->backend->totals.potential_energy : after;
    }
    return fabs(after - before) > 1e-9;
}

static void airebo_example_is_inside_every_switching_region(void **state) {
    (void)state;
    md_system system = read_system("forces/hydrocarbon.xyz");
    md_engine_settings reference = reference_engine();
    const char *const configs[] = {MD_DATA "/forces/airebo-disordered.cfg",
                                   MD_DATA "/forces/airebo-morse.cfg"};
    for (int k = 0; k < 2; k++) {
        fixture *r = fixture_create(&system, configs[k], &reference);
        md_rebo *rebo = r->potential.bonded.parameters;
        for (md_rebo_pair *pair = rebo->pair; pair < rebo->pair + MD_REBO_PAIRS; pair++) {
            assert_true(depends_on(r, &pair->rcmax));
            assert_true(depends_on(r, &pair->bmax));
        }
        assert_true(depends_on(r, &rebo->pair[0].rcmaxp));
        assert_true(depends_on(r, &rebo->pair[1].rcmaxp));
        assert_true(depends_on(r, &rebo->pair[0].rLJmax));
        assert_true(depends_on(r, &rebo->Nmax));
        assert_true(depends_on(r, &rebo->NCmax));
        assert_false(depends_on(r, &rebo->pair[0].rho)); /* which nothing uses */
        fixture_destroy(r);
    }
    md_system_destroy(&system);
}

int run_airebo_suite(void) {
    const struct CMUnitTest airebo[] = {
        cmocka_unit_test(airebo_sheet_that_breaks_bonds),
        cmocka_unit_test(airebo_sheet_that_breaks_bonds_at_a_step),
        cmocka_unit_test(airebo_molecules_that_meet_face_on),
        cmocka_unit_test(airebo_molecules_that_meet_edge_on),
        cmocka_unit_test(airebo_in_a_shrinking_cell),
        cmocka_unit_test(airebo_in_a_long_ribbon),
        cmocka_unit_test(airebo_atoms_far_outside_the_cell),
        cmocka_unit_test(airebo_example_is_inside_every_switching_region),
    };
    return RUN_SUITE(airebo);
}
