/* One suite for every force in forces/table.def. A force NAME is tested on each config
 * data/forces/NAME-*.cfg, and fails if it has none. */
#include "conformance/test_case.h"

#include "base/memory.h"
#include "model/velocities.h"
#include "sim/setup.h"
#include "stage/stage_setup.h"

#include <glob.h>

typedef struct {
    const char *force, *config;
} example;

/* The step of the central differences, and the share of the largest value that their own error
 * may be: rounding in the energy and the third derivative each give about a tenth of that. */
static const double STEP = 1e-5, DIFFERENCE_ERROR = 1e-5;

/* The cuda backend adds up energies in units of 2^-36 eV, so weak forces need a longer step. */
static double step_for(const fixture *r) {
    double force = largest_magnitude(r->frame.field[MD_FIELD_FORCE], 3 * (size_t)r->system.count);
    return STEP * fmin(fmax(5 / force, 1), 60);
}

/* The config's atoms at 600 K, with the sphere of its first stage. */
static test_case read_example(const example *e) {
    md_setup setup;
    md_stage_setup stage;
    md_system system;
    ASSERT_OK(md_setup_create(&setup, &(md_options){.config_path = e->config, .no_output = true},
                              &error));
    ASSERT_OK(md_stage_setup_create(&stage, &setup, &setup.settings.stages[0], 0, &error));
    ASSERT_OK(md_system_copy(&system, &setup.system, &error));
    md_velocities_draw(&system, 600, 1);
    test_case t = test_case_of(system);
    t.potential = e->config;
    t.integrator.timestep = 0.05; /* the atoms are far from equilibrium */
    if (setup.potential.bonded.force->reference_system ||
        md_potential_has_interlayer(&setup.potential))
        t.integrator.steps = 16; /* these forces are slow on the reference backend */
    t.integrator.sphere = stage.integrator.sphere;
    for (int c = 0; c < 3; c++)
        t.integrator.sphere.origin[c] +=
            t.integrator.sphere.direction[c]; /* so that it presses at once */
    md_stage_setup_destroy(&stage);
    md_setup_destroy(&setup);
    return t;
}

/* Differences need double, so in mixed they are taken on the same engine in that precision. */
static fixture *start_in_double(const test_case *t) {
    md_engine_settings exact = engine;
    exact.precision = MD_PRECISION_DOUBLE;
    return start(t, &exact);
}

/* A copy, with each coordinate moved by `factor` times its entry of direction[atom][3]. */
static test_case displaced(const test_case *t, double factor, const double *direction) {
    test_case moved = *t;
    ASSERT_OK(md_system_copy(&moved.system, &t->system, &error));
    for (int k = 0; k < 3 * t->system.count; k++)
        moved.system.position[k % 3][k / 3] += factor * direction[k];
    return moved;
}

/* With the sphere's energy. Destroys the test case's system. */
static double energy_of(test_case t) {
    fixture *r = start_in_double(&t);
    double energy = r->backend->integrator_state.tally.external_energy;
    for (int i = 0; i < t.system.count; i++)
        energy += r->frame.field[MD_FIELD_ENERGY][i];
    fixture_destroy(r);
    md_system_destroy(&t.system);
    return energy;
}

static bool is_force(int force, const char *name) {
    return force != MD_NO_FORCE && strcmp(md_radial_forces[force]->name, name) == 0;
}

static void is_in_use(void **state) {
    const example *e = *state;
    test_case t = read_example(e);
    md_potential potential = load_potential(t.potential, &t.system);
    bool found =
        strcmp(potential.bonded.force->name, e->force) == 0 ||
        (potential.interlayer.force && strcmp(potential.interlayer.force->name, e->force) == 0) ||
        is_force(t.integrator.sphere.term.force, e->force);
    for (int k = 0; k < potential.pairs.count; k++)
        found |= is_force(potential.pairs.item[k].term.force, e->force);
    for (int k = 0; k < potential.walls.count; k++)
        found |= is_force(potential.walls.item[k].term.force, e->force);
    assert_true(found);
    md_potential_destroy(&potential);
    md_system_destroy(&t.system);
}

/* Along every 31st coordinate, and then along a random unit vector that moves all atoms. */
static void force_is_the_gradient(void **state) {
    test_case t = read_example(*state);
    fixture *r = start(&t, &engine);
    const double *forces = r->frame.field[MD_FIELD_FORCE];
    int length = 3 * t.system.count;
    double scale = largest_magnitude(forces, (size_t)length), step = step_for(r);
    uint32_t counter = 0;
    for (int only = 0; only < length + 31; only += 31) {
        double direction[3 * MOST_ATOMS] = {0}, along = 0;
        for (int k = 0; k < length; k++) {
            direction[k] =
                only < length ? k == only : copysign(1 / sqrt(length), draw(&counter, -1, 1));
            along += forces[k] * direction[k];
        }
        double fall =
            energy_of(displaced(&t, -step, direction)) - energy_of(displaced(&t, step, direction));
        ASSERT_NEAR(along, fall / (2 * step),
                    scale * (DIFFERENCE_ERROR + tolerances_for(engine.precision)->relative_force));
    }
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* With x_b += strain x_a, for atoms and cell. External forces have no virial, so their energy is
 * left out. */
static double strained_energy(const test_case *t, const md_walls *walls, int a, int b,
                              double strain) {
    double direction[3 * MOST_ATOMS] = {0}, wall_energy = 0;
    for (int i = 0; i < t->system.count; i++)
        direction[3 * i + b] = t->system.position[a][i];
    test_case strained = displaced(t, strain, direction);
    strained.integrator.sphere.term.force = MD_NO_FORCE;
    for (int k = 0; k < 3; k++)
        strained.system.cell.vector[k][b] += strain * t->system.cell.vector[k][a];
    for (const md_external_force *wall = walls->item; wall < walls->item + walls->count; wall++)
        for (int i = 0; i < t->system.count && wall->term.force != MD_NO_FORCE; i++) {
            double position[3];
            md_gather(strained.system.position, i, position);
            double r = fmin(md_wall_distance(wall, position), md_force_term_cutoff(&wall->term));
            wall_energy +=
                md_radial_forces[wall->term.force]->reference(&wall->term, r, &(double){0});
        }
    return energy_of(strained) - wall_energy;
}

/* A shear that tilts a periodic vector across a wall is not allowed, so the transposed one is
 * taken. */
static void virial_is_the_strain_derivative(void **state) {
    test_case t = read_example(*state);
    fixture *r = start(&t, &engine);
    const md_walls *walls = &r->potential.walls;
    double expected[9];
    for (int k = 0; k < 9; k++) {
        bool tilts = walls->count > 0 && !t.system.cell.periodic[k % 3];
        int a = tilts ? k % 3 : k / 3, b = tilts ? k / 3 : k % 3;
        expected[k] =
            (strained_energy(&t, walls, a, b, -STEP) - strained_energy(&t, walls, a, b, STEP)) /
            (2 * STEP);
    }
    ASSERT_ALL_NEAR("virial", (const double *)r->backend->totals.virial, expected, 9,
                    DIFFERENCE_ERROR * largest_magnitude(expected, 9) +
                        tolerances_for(engine.precision)->virial * t.system.count);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

/* For a free cluster, J = sum_i r_i dE_i/dt, and dE_i/dt = dU_i/dt + F_i . v_i. A sphere's work is
 * no current, so the right side is found without it. */
static void heat_current_is_the_moment_of_the_energy(void **state) {
    test_case t = read_example(*state);
    memset(t.system.cell.periodic, 0, sizeof t.system.cell.periodic);
    fixture *r = start(&t, &engine);
    t.integrator.sphere.term.force = MD_NO_FORCE;
    const double *velocity = r->frame.field[MD_FIELD_VELOCITY];
    const double time = step_for(r) / largest_magnitude(velocity, 3 * (size_t)t.system.count);
    fixture *at[3]; /* before, now and after */
    for (int k = 0; k < 3; k++) {
        test_case moved = displaced(&t, (k - 1) * time, velocity);
        at[k] = start_in_double(&moved);
        md_system_destroy(&moved.system);
    }
    double expected[3] = {0}, largest = 0;
    for (int i = 0; i < t.system.count; i++) {
        double power =
            md_dot(&at[1]->frame.field[MD_FIELD_FORCE][3 * (size_t)i], &velocity[3 * (size_t)i]) +
            (at[2]->frame.field[MD_FIELD_ENERGY][i] - at[0]->frame.field[MD_FIELD_ENERGY][i]) /
                (2 * time);
        for (int c = 0; c < 3; c++) {
            expected[c] += t.system.position[c][i] * power;
            largest = fmax(largest, fabs(t.system.position[c][i] * power));
        }
    }
    ASSERT_ALL_NEAR("heat current", r->backend->totals.heat_current, expected, 3,
                    DIFFERENCE_ERROR * largest + tolerances_for(engine.precision)->site);
    for (int k = 0; k < 3; k++)
        fixture_destroy(at[k]);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

static void atoms_match_the_reference(void **state) {
    test_case t = read_example(*state);
    md_engine_settings reference = reference_engine();
    fixture *r = start(&t, &engine), *expected = start(&t, &reference);
    const md_totals *totals = &expected->backend->totals;
    fixture_assert_forces(r, expected->frame.field[MD_FIELD_FORCE], totals->potential_energy,
                          (const double *)totals->virial);
    for (int f = MD_FIELD_ENERGY; f <= MD_FIELD_VIRIAL; f++)
        ASSERT_ALL_NEAR(md_field_names[f], r->frame.field[f], expected->frame.field[f],
                        md_frame_length(&r->frame, f), tolerances_for(engine.precision)->site);
    fixture_destroy(expected);
    fixture_destroy(r);
    md_system_destroy(&t.system);
}

static void runs_in_nve(void **state) {
    test_case t = read_example(*state);
    fixture_destroy(follow(&t));
}

/* The barostat and the heat drive both act on the virial. A stage with a sphere keeps its cell. */
static void runs_with_the_virial(void **state) {
    test_case t = read_example(*state);
    add_bath(&t, MD_NOSE_HOOVER, t.system.count);
    if (t.integrator.sphere.term.force == MD_NO_FORCE) {
        free_mode(&t, X, X, 0);
        free_mode(&t, X, Y, 0.5);
    }
    t.integrator.current_groups = 1;
    t.integrator.drive[1] = 0.005;
    t.integrator.drive_share = 1.0 / t.system.count;
    fixture_destroy(follow(&t));
}

static int run_example(example e) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(is_in_use, &e),
        cmocka_unit_test_prestate(force_is_the_gradient, &e),
        cmocka_unit_test_prestate(virial_is_the_strain_derivative, &e),
        cmocka_unit_test_prestate(heat_current_is_the_moment_of_the_energy, &e),
        cmocka_unit_test_prestate(atoms_match_the_reference, &e),
        cmocka_unit_test_prestate(runs_in_nve, &e),
        cmocka_unit_test_prestate(runs_with_the_virial, &e),
    };
    char names[MD_COUNT_OF(tests)][256];
    for (int k = 0; k < MD_COUNT_OF(tests); k++) {
        snprintf(names[k], sizeof names[k], "%s:%s", strrchr(e.config, '/') + 1, tests[k].name);
        tests[k].name = names[k];
    }
    return RUN_SUITE(tests);
}

static int run_force(const char *force) {
    char pattern[1024];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/forces/%s-*.cfg", MD_DATA, force);
    if (glob(pattern, 0, NULL, &found) != 0) {
        printf("the force %s has no example %s\n", force, pattern);
        return 1;
    }
    int failures = 0;
    for (size_t k = 0; k < found.gl_pathc; k++)
        failures += run_example((example){force, found.gl_pathv[k]});
    globfree(&found);
    return failures;
}

int run_force_suite(void) {
    int failures = 0;
    for (int b = 0; b < MD_BONDED_FORCE_COUNT; b++)
        failures += run_force(md_bonded_forces[b]->name);
    for (int f = 0; f < MD_INTERLAYER_FORCE_COUNT; f++)
        failures += run_force(md_interlayer_forces[f]->name);
    for (int f = MD_NO_FORCE + 1; f < MD_RADIAL_FORCE_END; f++)
        failures += run_force(md_radial_forces[f]->name);
    return failures;
}
