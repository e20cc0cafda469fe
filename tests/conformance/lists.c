/* Neighbour lists, on shapes that test the criterion in neighbors/criterion.h. */
#include "conformance/suites.h"

#include "conformance/brute_force.h"
#include "model/elements.h"
#include "model/velocities.h"

static const double RANGE = 2.1 + MD_SKIN, BOND = 1.44;

typedef struct {
    double normal_scale; /* at the start */
    int64_t builds;
} list_history;

/* Checks lists and forces as the system moves, and destroys it. */
static list_history follow(md_system *system, double timestep, int checks, int steps_between) {
    fixture *r = fixture_create(system, CARBON, &engine);
    list_history result = {.normal_scale = assert_lists_equal_brute_force(r).normal_scale};
    for (int check = 0; check < checks; check++) {
        fixture_advance(r, timestep, steps_between);
        assert_lists_complete(r);
        fixture_confirm_forces(r, CARBON);
    }
    result.builds = r->backend->list_builds;
    fixture_destroy(r);
    md_system_destroy(system);
    return result;
}

/* Even seeds make a box just under a multiple of the range, and odd ones a tilted cell, which may
 * be thinner than the cutoff. */
static md_cell random_cell(uint32_t seed, uint32_t *counter) {
    md_cell cell = {0};
    for (int k = 0; k < 3; k++) {
        cell.periodic[k] = draw(counter, 0, 1) < 0.75;
        for (int c = 0; c < 3 && seed % 2; c++)
            cell.vector[k][c] = c == k ? draw(counter, 1.9, 11) : c < k ? draw(counter, -3, 3) : 0;
        if (seed % 2 == 0)
            cell.vector[k][k] =
                floor(draw(counter, 1, 4)) * RANGE - pow(10, draw(counter, -12, -2));
    }
    return cell;
}

static bool is_clear(const md_system *system, int atom) {
    for (int code = 0; code < 125 * (atom + 1); code++) {
        int image[3] = {code % 5 - 2, code / 5 % 5 - 2, code / 25 % 5 - 2}, other = code / 125;
        double d[3];
        md_cell_shift(&system->cell, image, d);
        for (int c = 0; c < 3; c++)
            d[c] += system->position[c][other] - system->position[c][atom];
        if (md_norm(d) < 1.25 && (other != atom || md_norm(d) > 0))
            return false;
    }
    return true;
}

/* A hot gas, with some atoms exactly on the cell's faces, and all given some cells away. */
static md_system random_gas(uint32_t seed) {
    uint32_t counter = seed << 16;
    md_system system;
    ASSERT_OK(md_system_create(&system, 60, &error));
    system.cell = random_cell(seed, &counter);
    int placed = 0;
    for (int attempt = 0; attempt < 60; attempt++) {
        double fraction[3];
        for (int k = 0; k < 3; k++)
            fraction[k] = fmax(draw(&counter, -0.1, 1), 0);
        for (int c = 0; c < 3; c++)
            system.position[c][placed] = fraction[0] * system.cell.vector[0][c] +
                                         fraction[1] * system.cell.vector[1][c] +
                                         fraction[2] * system.cell.vector[2][c];
        placed += is_clear(&system, placed);
    }
    system.count = placed ? placed : 1;
    for (int i = 0; i < system.count; i++) {
        int away[3];
        double shift[3];
        for (int k = 0; k < 3; k++)
            away[k] = system.cell.periodic[k] ? (int)draw(&counter, -3, 3) : 0;
        md_cell_shift(&system.cell, away, shift);
        for (int c = 0; c < 3; c++)
            system.position[c][i] += shift[c];
        ASSERT_OK(md_system_set_element(&system, i, MD_CARBON, &error));
    }
    md_velocities_draw(&system, 20000, seed);
    return system;
}

static void random_cells(void **state) {
    (void)state;
    int64_t rebuilds = 0;
    for (uint32_t seed = 0; seed < 40; seed++) {
        md_system system = random_gas(seed);
        rebuilds += follow(&system, 0.25, 6, 20).builds - 1;
    }
    assert_true(rebuilds > 40);
}

/* The reference backend keeps the usual half-skin criterion on purpose. */
static void assert_never_rebuilt(list_history result) {
    if (engine.backend == MD_BACKEND_REFERENCE)
        assert_true(result.normal_scale == 1 && result.builds > 1);
    else
        assert_true(result.normal_scale < 1 && result.builds == 1);
}

static void a_rippling_sheet(void **state) {
    (void)state;
    md_system system = make_sheet(12, 7, 600);
    for (int i = 0; i < system.count; i++)
        system.velocity[2][i] +=
            0.004 * sin(2 * M_PI * system.position[0][i] / system.cell.vector[0][0]);
    assert_never_rebuilt(follow(&system, 1, 4, 100));
}

static void a_drifting_sheet(void **state) {
    (void)state;
    md_system system = make_sheet(8, 5, 600);
    for (int i = 0; i < system.count; i++)
        for (int c = 0; c < 3; c++)
            system.velocity[c][i] += 0.4 - 0.35 * c; /* past the wrap of a 32-bit word */
    assert_never_rebuilt(follow(&system, 1, 4, 200));
}

static void a_sheet_that_melts(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(9, 5, 20000, 0.02);
    assert_true(follow(&system, 0.2, 12, 50).builds > 3);
}

static void a_strained_sheet(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(9, 5, 2000, 0.02);
    system.cell.vector[0][0] *= 0.88;
    system.cell.vector[1][1] *= 1.2;
    system.cell.vector[1][0] = 0.1 * system.cell.vector[1][1];
    for (int i = 0; i < system.count; i++) {
        system.position[1][i] *= 1.2;
        system.position[0][i] = 0.88 * system.position[0][i] + 0.1 * system.position[1][i];
    }
    follow(&system, 0.25, 8, 50);
}

/* A hairpin whose two arms are thrown at each other, so that the layers come to bond. */
static void a_folded_sheet(void **state) {
    (void)state;
    md_system system = make_sheet(24, 3, 600);
    system.cell.periodic[0] = false;
    const double radius = 2.5, arm = (system.cell.vector[0][0] - M_PI * radius) / 2;
    for (int i = 0; i < system.count; i++) {
        double along = system.position[0][i] - arm;
        double angle = fmin(fmax(along / radius, 0), M_PI);
        system.position[0][i] = radius * sin(angle) - fabs(along - angle * radius);
        system.position[2][i] = -radius * cos(angle);
        system.velocity[2][i] += 0.06 * cos(angle);
    }
    follow(&system, 0.2, 10, 40);
}

static void a_tube_takes_the_usual_criterion(void **state) {
    (void)state;
    md_system system = make_sheet(10, 6, 600);
    double radius = system.cell.vector[0][0] / (2 * M_PI);
    system.cell.periodic[0] = false;
    for (int i = 0; i < system.count; i++) {
        double angle = system.position[0][i] / radius;
        system.position[0][i] = radius * cos(angle);
        system.position[2][i] = radius * sin(angle);
    }
    assert_true(follow(&system, 0.5, 3, 50).normal_scale == 1);
}

static void a_stack_takes_the_usual_criterion(void **state) {
    (void)state;
    md_system system = make_sheet(10, 12, 600);
    system.cell.vector[1][1] /= 2;
    for (int i = system.count / 2; i < system.count; i++) {
        system.position[1][i] += BOND;
        system.position[2][i] += 3.35;
    }
    assert_true(follow(&system, 0.5, 3, 50).normal_scale == 1);
}

/* As a LAMMPS data file would have it: periodic along z too, and lying in the cell's face. */
static void a_sheet_in_a_periodic_vacuum(void **state) {
    (void)state;
    md_system system = make_sheet(12, 7, 600);
    system.cell.periodic[2] = true;
    for (int i = 0; i < system.count; i += 3)
        system.position[2][i] += system.cell.vector[2][2];
    double normal_scale = follow(&system, 1, 3, 50).normal_scale;
    assert_true(normal_scale < 1 || engine.backend == MD_BACKEND_REFERENCE);
}

/* A whole sheet of four rows, and the first atom of a fifth lifted above it. */
static md_system sheet_and_projectile(double height, const double velocity[3]) {
    md_system system = make_sheet(6, 5, 100);
    system.count = 4 * 6 * 4 + 1;
    system.cell.vector[1][1] *= 4.0 / 5;
    system.position[0][system.count - 1] += 0.8;
    system.position[2][system.count - 1] = height;
    for (int c = 0; c < 3; c++)
        system.velocity[c][system.count - 1] = velocity[c];
    return system;
}

static void an_atom_that_leaves_does_not_come_back(void **state) {
    (void)state;
    const double velocity[3] = {0.125, 0.0625, 4};
    md_system system = sheet_and_projectile(4, velocity);
    fixture *r = fixture_create(&system, CARBON, &engine);
    size_t last = (size_t)system.count - 1, bytes = r->backend->device_bytes;
    for (int check = 0; check < 16; check++) {
        fixture_advance(r, 0.25,
                        check ? 64 : 60); /* each check finds it at a multiple of 64 angstrom */
        fixture_confirm_forces(r, CARBON);
        ASSERT_ALL_NEAR("velocity", &r->frame.field[MD_FIELD_VELOCITY][3 * last], velocity, 3, 0);
        ASSERT_NEAR(r->frame.field[MD_FIELD_POSITION][3 * last + 2], 64.0 * (check + 1), 1e-7);
    }
    assert_int_equal(r->backend->device_bytes, bytes);
    assert_lists_complete(r);
    fixture_destroy(r);
    md_system_destroy(&system);
}

static void an_atom_from_afar_meets_the_sheet(void **state) {
    (void)state;
    md_system system = sheet_and_projectile(300, (const double[]){0.03125, 0, -0.25});
    fixture *r = fixture_create(&system, CARBON, &engine);
    fixture_advance(r, 0.5, 2360);
    for (int check = 0; check < 40; check++) {
        fixture_advance(r, 0.1, 5);
        fixture_confirm_forces(r, CARBON);
    }
    assert_true(r->frame.field[MD_FIELD_VELOCITY][3 * system.count - 1] > -0.24);
    fixture_destroy(r);
    md_system_destroy(&system);
}

int run_list_suite(void) {
    const struct CMUnitTest lists[] = {
        cmocka_unit_test(random_cells),
        cmocka_unit_test(a_rippling_sheet),
        cmocka_unit_test(a_drifting_sheet),
        cmocka_unit_test(a_sheet_that_melts),
        cmocka_unit_test(a_strained_sheet),
        cmocka_unit_test(a_folded_sheet),
        cmocka_unit_test(a_tube_takes_the_usual_criterion),
        cmocka_unit_test(a_stack_takes_the_usual_criterion),
        cmocka_unit_test(a_sheet_in_a_periodic_vacuum),
        cmocka_unit_test(an_atom_that_leaves_does_not_come_back),
        cmocka_unit_test(an_atom_from_afar_meets_the_sheet),
    };
    return RUN_SUITE(lists);
}
