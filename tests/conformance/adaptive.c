/* The adaptive timestep resolves what a fixed one would miss, and changes at the same steps however
 * a run is divided. */
#include "conformance/test_case.h"

#include "model/elements.h"

enum { ARGON = 18 };

static void adapt(test_case *t, double full_timestep) {
    t->integrator.timestep = full_timestep;
    t->integrator.adaptive = (md_adaptive){full_timestep, .ceiling = 2, .crossing = 0.25};
}

/* Atom 0 becomes argon, and flies at atom 20 with 10 keV, 0.2 angstrom off its centre. */
static test_case impact(void) {
    md_system system = make_sheet(5, 3, 0);
    ASSERT_OK(md_system_set_element(&system, 0, ARGON, &error));
    md_scatter(system.position, 0,
               (double[]){system.position[0][20] + 0.2, system.position[1][20], 2});
    system.velocity[2][0] = -2.198;
    test_case t = test_case_of(system);
    t.potential = MD_DATA "/forces/zbl-gas.cfg";
    return t;
}

static double ion_energy(const fixture *r) {
    const double *v = r->frame.field[MD_FIELD_VELOCITY];
    return r->system.mass[0] * md_dot(v, v) / 2 / MD_ACCELERATION_UNIT;
}

static void adaptive_timestep_resolves_an_impact(void **state) {
    (void)state;
    test_case t = impact();
    t.integrator.timestep = 1.0 / 512;
    fixture *fixed = start(&t, &engine);
    double first = ion_energy(fixed);
    fixture_continue(fixed, 1024);

    adapt(&t, 1);
    fixture *r = start(&t, &engine);
    double before = fixture_energy_per_atom(r);
    ASSERT_OK(md_backend_advance_until(r->backend, 100000, 2, &error));
    fixture_continue(r, 0);
    ASSERT_NEAR(md_integrator_full_steps(&r->backend->integrator, r->backend->step), 2, 0);
    assert_true(first - ion_energy(fixed) > 1000);
    ASSERT_NEAR(ion_energy(r), ion_energy(fixed), 1);
    /* In mixed on a GPU, each step rounds the ion's energy by 0.002 eV. */
    ASSERT_NEAR(fixture_energy_per_atom(r) * t.system.count, before * t.system.count, 1);
    fixture_destroy(r);
    fixture_destroy(fixed);
    md_system_destroy(&t.system);
}

static void adaptive_impact_repeats(void **state) {
    (void)state;
    test_case t = impact();
    adapt(&t, 1);
    fixture *r = start(&t, &engine);
    double first = r->backend->integrator.timestep;
    fixture_continue(r, STEPS);
    assert_true(r->backend->integrator.timestep < first / 2);
    assert_repeats(&t, r);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* The thermostat cools a hot sheet, so the timestep both falls and rises. */
static void adaptive_tension_keeps_its_rate(void **state) {
    (void)state;
    test_case t = test_case_of(make_sheet(6, 4, 6000));
    t.integrator.steps = 600;
    add_bath(&t, MD_BUSSI, t.system.count - 1);
    free_mode(&t, X, X, 0);
    t.integrator.cell.load = md_matrix_dyad(Y, Y);
    t.integrator.cell.load_rate = 1e-4;
    adapt(&t, 1);
    fixture *r = start(&t, &engine);
    const md_integrator *p = &r->backend->integrator;
    double before = fixture_energy_per_atom(r);
    fixture_continue(r, 100);
    double early = p->timestep;
    fixture_continue(r, t.integrator.steps - 100);
    assert_true(early < 0.5 && p->timestep > early);
    ASSERT_NEAR(r->frame.cell.vector[1][1] / t.system.cell.vector[1][1],
                1 + 1e-4 * md_integrator_full_steps(p, r->backend->step), 1e-9);
    ASSERT_NEAR(fixture_energy_per_atom(r) +
                    md_integrator_coupling_energy(&r->backend->integrator_state) / t.system.count,
                before, 2e-3);
    assert_repeats(&t, r);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

int run_adaptive_suite(void) {
    const struct CMUnitTest adaptive[] = {
        cmocka_unit_test(adaptive_timestep_resolves_an_impact),
        cmocka_unit_test(adaptive_impact_repeats),
        cmocka_unit_test(adaptive_tension_keeps_its_rate),
    };
    return RUN_SUITE(adaptive);
}
