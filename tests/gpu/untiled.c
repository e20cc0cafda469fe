/* Tersoff gives the same bits without tiles as with them, also where the backend changes between
 * the two by itself. */
#include "gpu/suites.h"

#include "base/memory.h"
#include "model/elements.h"

typedef struct {
    const char *potential;
    double timestep;
    int steps;
    bool coupled;
    int tiles; /* of the run that is held to the tiles */
} comparison;

static md_integrator integrator_of(const md_system *system, const comparison *c) {
    const double x[3] = {1, 0, 0};
    md_integrator p = {.timestep = c->timestep, .steps = c->steps, .atoms = system->count};
    if (!c->coupled)
        return p;
    p.bath[p.bath_count++] = (md_bath){MD_NOSE_HOOVER, {4000, 4000}, 50, 3.0 * system->count};
    p.cell = (md_barostat_settings){
        1, {md_matrix_dyad(x, x)}, .inertia = 60 * p.atoms * 30 * 30, .friction = 0.03};
    return p;
}

static fixture *run(const md_system *system, const comparison *c, const md_engine_settings *on) {
    md_integrator integrator = integrator_of(system, c);
    fixture *r = fixture_create(system, c->potential, on);
    ASSERT_OK(md_backend_begin(r->backend, &integrator, system, NULL, &error));
    fixture_continue(r, c->steps / 3);
    fixture_continue(r, c->steps - c->steps / 3);
    return r;
}

/* Only the untiled kernels have no list to export. Destroys the system. */
static void assert_same_as_tiles(md_system system, comparison c) {
    md_engine_settings tiled = engine, other = engine;
    tiled.diagnostics.tiles = true;
    other.kernel = MD_KERNEL_FLAT;
    other.diagnostics.tiles = c.tiles;
    other.diagnostics.delay_warps = c.tiles == false;
    fixture *a = run(&system, &c, &tiled), *b = run(&system, &c, &other);
    assert_same_bits(a, b);
    fixture_confirm_forces(b, c.potential);
    if (c.tiles == false)
        assert_int_equal(b->backend->ops->list_pairs(b->backend, &(md_pairs){0}, &(md_error){0}),
                         MD_FAILED);
    fixture_destroy(a);
    fixture_destroy(b);
    md_system_destroy(&system);
}

static void untiled_hot_sheet(void **state) {
    (void)state;
    assert_same_as_tiles(make_vacant_sheet(12, 8, 12000, 0.02),
                         (comparison){CARBON, 0.25, .steps = 150});
}

static void untiled_hot_alloy_in_npt(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(12, 8, 8000, 0.02);
    for (int i = 0; i < system.count; i += 7)
        ASSERT_OK(md_system_set_element(&system, i, i % 2 ? MD_BORON : MD_NITROGEN, &error));
    assert_same_as_tiles(system, (comparison){BNC, 0.25, 150, .coupled = true});
}

/* This potential has a lambda3, and a cutoff that takes in twelve neighbours here. */
static void untiled_general_path_outgrows_its_room(void **state) {
    (void)state;
    md_system system = make_sheet(8, 5, 300);
    system.elements.number[0] = MD_SILICON;
    assert_same_as_tiles(system, (comparison){"tersoff-1988", 0.01, .steps = 20});
}

/* A row of the pruned list is sorted twelve entries at a time. In this bcc crystal it has 26. */
static void untiled_long_rows_are_in_order(void **state) {
    (void)state;
    const int cells = 6;
    const double side = 2.55;
    uint32_t counter = 0;
    md_system system;
    ASSERT_OK(md_system_create(&system, 2L * cells * cells * cells, &error));
    for (int i = 0; i < system.count; i++) {
        ASSERT_OK(md_system_set_element(&system, i, MD_SILICON, &error));
        for (int c = 0, cell = i / 2; c < 3; c++, cell /= cells)
            system.position[c][i] =
                side * (cell % cells + 0.5 * (i % 2)) + draw(&counter, -0.02, 0.02);
    }
    for (int c = 0; c < 3; c++) {
        system.cell.vector[c][c] = cells * side;
        system.cell.periodic[c] = true;
    }
    assert_same_as_tiles(system, (comparison){"tersoff-1988", 0.1, .steps = 6});
}

/* An atom at rest is pushed further in one step than its speed foretold. */
static void untiled_atom_outruns_the_pruned_list(void **state) {
    (void)state;
    md_system system = make_sheet(8, 5, 0);
    system.position[0][0] += 0.9;
    system.position[1][0] += 0.5;
    assert_same_as_tiles(system, (comparison){CARBON, 1.5, .steps = 6});
}

static void a_large_hot_sheet_may_leave_its_tiles(void **state) {
    (void)state;
    for (int coupled = 0; coupled < 2; coupled++)
        assert_same_as_tiles(make_sheet(168, 150, 8000),
                             (comparison){CARBON, 0.25, 1500, coupled, MD_UNSET});
}

int run_untiled_suite(void) {
    const struct CMUnitTest untiled[] = {
        cmocka_unit_test(untiled_hot_sheet),
        cmocka_unit_test(untiled_hot_alloy_in_npt),
        cmocka_unit_test(untiled_general_path_outgrows_its_room),
        cmocka_unit_test(untiled_long_rows_are_in_order),
        cmocka_unit_test(untiled_atom_outruns_the_pruned_list),
        cmocka_unit_test(a_large_hot_sheet_may_leave_its_tiles),
    };
    return RUN_SUITE(untiled);
}
