/* NEP's lists stay complete as atoms move, and as more of them come within the angular cutoff. */
#include "conformance/test_case.h"

#include "model/elements.h"

static test_case nep_case(md_system system, double timestep, int steps) {
    test_case t = test_case_of(system);
    t.potential = MD_DATA "/reference/nep/nep-made-bcn.cfg";
    t.integrator.timestep = timestep;
    t.integrator.steps = steps;
    return t;
}

static void nep_sheet_that_melts(void **state) {
    (void)state;
    md_system system = make_sheet(4, 2, 30000);
    for (int i = 0; i < system.count; i += 3)
        ASSERT_OK(md_system_set_element(&system, i, i % 2 ? MD_BORON : MD_NITROGEN, &error));
    test_case t = nep_case(system, 0.4, 80);
    fixture *r = confirm_as_it_runs(&t, 10);
    if (engine.backend == MD_BACKEND_REFERENCE) /* the others choose when to rebuild */
        assert_true(r->backend->list_builds > 2);
    fixture_destroy(r);
}

static size_t most_within(const md_system *system, double range) {
    md_list list;
    size_t most = 0;
    ASSERT_OK(md_list_within(&list, system, range, &error));
    for (int i = 0; i < system->count; i++)
        most = list.first[i + 1] - list.first[i] > most ? list.first[i + 1] - list.first[i] : most;
    md_list_destroy(&list);
    return most;
}

/* A gas with no pair in range falls together. The GPU first has room for 24 angular neighbours. */
static void nep_gas_that_condenses(void **state) {
    (void)state;
    const double spacing = 6, time = 20;
    md_system system;
    ASSERT_OK(md_system_create(&system, 27, &error));
    for (int i = 0; i < system.count; i++) {
        const int place[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        ASSERT_OK(md_system_set_element(&system, i, MD_CARBON, &error));
        for (int c = 0; c < 3; c++) {
            system.position[c][i] = spacing * place[c];
            system.velocity[c][i] = (1.7 - spacing) * place[c] / time;
        }
    }
    assert_int_equal(most_within(&system, 5.5), 0);
    test_case t = nep_case(system, time / 80, 80);
    fixture *r = confirm_as_it_runs(&t, 10);
    md_system end = fixture_state(r);
    assert_true(most_within(&end, 4) > 24);
    md_system_destroy(&end);
    fixture_destroy(r);
}

int run_nep_suite(void) {
    const struct CMUnitTest nep[] = {
        cmocka_unit_test(nep_sheet_that_melts),
        cmocka_unit_test(nep_gas_that_condenses),
    };
    return RUN_SUITE(nep);
}
