/* The interlayer force's lists, impulses and normals. forces.c has its finite differences. */
#include "conformance/test_case.h"

#include "model/velocities.h"
#include "structure/edit.h"

#define ALONE MD_DATA "/forces/ilp-ribbons.cfg"
#define SHORT_RANGE MD_DATA "/forces/short-range.cfg"

static const double Z[3] = {0, 0, 1};

static test_case case_of(const char *structure, const char *potential, int steps) {
    test_case t = test_case_of(read_system(structure));
    md_velocities_draw(&t.system, 300, 1);
    t.potential = potential;
    t.integrator.steps = steps;
    return t;
}

/* ---- Order ---- */

/* The cell is repeated so that the cpu backend has work for two threads. */
static void ilp_takes_any_threads_tiles_and_order(void **state) {
    (void)state;
    md_system system = read_system("reference/pairs/twisted.tersoff+ilp.xyz"), shuffled;
    ASSERT_OK(md_edit_repeat(&system, (const int64_t[]){4, 2, 1}, &error));
    if (engine.backend == MD_BACKEND_CUDA)
        round_to_fixed_point(&system);
    ASSERT_OK(md_system_copy(&shuffled, &system, &error));
    const int stride = 101; /* shares no factor with the number of atoms */
    for (int i = 0; i < system.count; i++) {
        double shift[3];
        md_edit_copy_atom(&shuffled, i, &system, i * stride % system.count);
        md_cell_shift(&system.cell, (const int[]){i % 3 - 1, i % 5 - 2, 0}, shift);
        for (int c = 0; c < 3; c++)
            shuffled.position[c][i] += shift[c];
    }
    md_engine_settings one = engine, other = engine;
    one.threads = 1;
    other.threads = 2;
    other.diagnostics.tile_atoms = 97;
    fixture *r = fixture_create(&system, SHORT_RANGE, &one);
    fixture *divided = fixture_create(&system, SHORT_RANGE, &other);
    fixture *reordered = fixture_create(&shuffled, SHORT_RANGE, &other);
    assert_same_bits(r, divided);
    double tolerance = engine.precision == MD_PRECISION_DOUBLE ? 1e-10 : 5e-5;
    for (int f = MD_FIELD_FORCE; f < MD_FIELD_COUNT; f++)
        for (ptrdiff_t i = 0, width = md_field_widths[f]; i < system.count; i++)
            ASSERT_ALL_NEAR(md_field_names[f], &reordered->frame.field[f][i * width],
                            &r->frame.field[f][i * stride % system.count * width], (size_t)width,
                            tolerance);
    fixture_destroy(reordered);
    fixture_destroy(divided);
    fixture_destroy(r);
    md_system_destroy(&shuffled);
    md_system_destroy(&system);
}

/* ---- Lists ---- */

/* Moves the top ribbon by this much in each step, and holds the others still. */
static void move_top_layer(test_case *t, double along_x, double along_z) {
    t->integrator.timestep = 1;
    for (int i = 0; i < t->system.count; i++) {
        bool top = t->system.layer[i] == 2;
        constrain(t, i, top * along_x);
        t->system.velocity[2][i] = top * along_z;
    }
}

static void ilp_lists_follow_sliding_layers(void **state) {
    (void)state;
    test_case t = case_of("forces/ribbons.xyz", ALONE, 30);
    move_top_layer(&t, 0.45, 0);
    fixture_destroy(confirm_as_it_runs(&t, 3));
}

/* It starts beyond the range of the lists. */
static void ilp_lists_meet_a_flake_that_lands(void **state) {
    (void)state;
    test_case t = case_of("forces/ribbons.xyz", ALONE, 30);
    move_top_layer(&t, 0.1, -0.6);
    for (int i = 0; i < t.system.count; i++)
        t.system.position[2][i] += t.system.layer[i] == 2 ? 18 : 0;
    fixture_destroy(confirm_as_it_runs(&t, 3));
}

static void ilp_lists_follow_compressed_graphite(void **state) {
    (void)state;
    test_case t = case_of("reference/pairs/graphite.tersoff+ilp.xyz", SHORT_RANGE, 8);
    t.integrator.cell.load = md_matrix_dyad(Z, Z);
    t.integrator.cell.load_rate = -0.1;
    fixture_destroy(confirm_as_it_runs(&t, 4));
}

/* ---- Impulses ---- */

static void ilp_impulses_drive_the_barostat_and_the_heat_current(void **state) {
    (void)state;
    test_case t = case_of("reference/pairs/graphite.tersoff+ilp.xyz", SHORT_RANGE, 9);
    free_mode(&t, Z, Z, -0.5);
    t.integrator.current_groups = 1;
    t.integrator.drive[2] = 0.005;
    t.integrator.drive_share = 1.0 / t.system.count;
    t.integrator.timestep = 0.1;
    fixture *every_step = start(&t, &engine);
    fixture_continue(every_step, t.integrator.steps);
    t.integrator.impulse_every = 3;
    fixture *r = follow(&t);

    /* Over whole cycles, the weighted virials integrate to what the true ones do. */
    const md_integrator_state *found = &r->backend->integrator_state,
                              *expected = &every_step->backend->integrator_state;
    ASSERT_NEAR(found->barostat.impulse.at[2][2] / expected->barostat.impulse.at[2][2], 1, 0.01);
    ASSERT_NEAR(found->tally.current[2] / expected->tally.current[2], 1, 0.1);
    fixture_destroy(every_step);
    fixture_destroy(r);
}

/* With no other force, an atom's velocity changes only around the steps 0, 3, 6, ... */
static void ilp_impulses_have_their_weights(void **state) {
    (void)state;
    static const double WEIGHT[] = {3, 0, 0, 3, 0};
    test_case t = case_of("forces/ribbons.xyz", ALONE, 4);
    t.integrator.impulse_every = 3;
    fixture *r = start(&t, &engine);
    size_t length = md_frame_length(&r->frame, MD_FIELD_VELOCITY);
    double velocity[3 * MOST_ATOMS];
    memcpy(velocity, r->frame.field[MD_FIELD_VELOCITY], length * sizeof *velocity);
    for (int half = 0; half < 2 * t.integrator.steps; half++) {
        if (half % 2)
            fixture_continue(r, 1);
        for (size_t k = 0; k < length; k++)
            velocity[k] += WEIGHT[r->backend->step] * r->frame.field[MD_FIELD_FORCE][k] *
                           MD_ACCELERATION_UNIT / t.system.mass[k / 3] * t.integrator.timestep / 2;
        if (half % 2)
            ASSERT_ALL_NEAR("velocity", r->frame.field[MD_FIELD_VELOCITY], velocity, length, 1e-7);
    }
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* A new backend takes over at every step, and must at once report the forces of the old one. */
static void ilp_impulses_stop_at_each_phase(void **state) {
    (void)state;
    test_case t = case_of("forces/ribbons.xyz", ALONE, 5);
    t.integrator.impulse_every = 4;
    t.integrator.timestep = 0.05;
    add_bath(&t, MD_NOSE_HOOVER, t.system.count);
    free_mode(&t, X, X, 0);
    fixture *whole = start(&t, &engine), *r = start(&t, &engine);
    fixture_continue(whole, t.integrator.steps);
    for (int step = 1; step < t.integrator.steps; step++) {
        fixture_continue(r, 1);
        fixture_confirm_forces(r, t.potential);
        md_backend_state saved = {0};
        fixture *next = fixture_create(&t.system, t.potential, &engine);
        ASSERT_OK(md_backend_save(r->backend, &saved, &error));
        ASSERT_OK(
            md_backend_restore(next->backend, &saved, &t.system, t.integration_groups, &error));
        fixture_continue(next, 0);
        ASSERT_ALL_NEAR("force", next->frame.field[MD_FIELD_FORCE], r->frame.field[MD_FIELD_FORCE],
                        md_frame_length(&r->frame, MD_FIELD_FORCE), 0);
        md_backend_state_destroy(&saved);
        fixture_destroy(r);
        r = next;
    }
    fixture_continue(r, 1);
    assert_same_bits(whole, r);
    fixture_destroy(whole);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* ---- Normals ---- */

/* Atom 4 approaches along -y, and atom 0 has the neighbours whose bits are in `others`. */
static void assert_stops(unsigned others, const char *cause) {
    static const double PLACE[5][3] = {
        {0, 0, 0}, {0, -1.4, 0}, {1.7, 0, 0}, {-1.7, 0, 0}, {0, 2.5, 0}};
    md_system system;
    ASSERT_OK(md_system_create(&system, 5, &error));
    for (int i = 0; i < 5; i++) {
        ASSERT_OK(md_system_set_element(&system, i, 6, &error));
        md_scatter(system.position, i, PLACE[i]);
        system.position[2][i] = i % 4 == 0 || others >> i & 1 ? 0 : 5 * i;
    }
    test_case t = test_case_of(system);
    t.potential = ALONE;
    for (int i = 0; i < 5; i++)
        constrain(&t, i, 0);
    t.system.velocity[1][4] = -1;
    fixture *r = start(&t, &engine);
    md_error why;
    assert_int_equal(md_backend_advance(r->backend, 5, &why), MD_FAILED);
    assert_non_null(strstr(why.message, "at step 3: "));
    assert_non_null(strstr(why.message, cause));
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

static void ilp_stops_at_an_atom_without_a_normal(void **state) {
    (void)state;
    assert_stops(0xE, "atom 0 has 4 neighbours");
    assert_stops(0x2, "the 2 neighbours of atom 0 in its layer lie on one line");
}

int run_interlayer_suite(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ilp_takes_any_threads_tiles_and_order),
        cmocka_unit_test(ilp_lists_follow_sliding_layers),
        cmocka_unit_test(ilp_lists_meet_a_flake_that_lands),
        cmocka_unit_test(ilp_lists_follow_compressed_graphite),
        cmocka_unit_test(ilp_impulses_drive_the_barostat_and_the_heat_current),
        cmocka_unit_test(ilp_impulses_have_their_weights),
        cmocka_unit_test(ilp_impulses_stop_at_each_phase),
        cmocka_unit_test(ilp_stops_at_an_atom_without_a_normal),
    };
    return RUN_SUITE(tests);
}
