/* Random numbers, velocities, builders and potentials. */
#include "base/memory.h"
#include "base/random.h"
#include "base/units.h"
#include "forces/tersoff/file.h"
#include "forces/tersoff/reference.h"
#include "model/elements.h"
#include "model/velocities.h"
#include "support/fixture.h"
#include "support/systems.h"

#include <malloc.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

static void assert_ends_at(char *block, size_t bytes) {
    assert_ptr_equal(__asan_region_is_poisoned(block, bytes + 1), block + bytes);
}
#else
static void assert_ends_at(char *block, size_t bytes) {
    assert_true(malloc_usable_size(block) >= bytes);
}
#endif

/* Under ASan, the first byte past the elements that were asked for is out of bounds. */
static void allocations_have_no_spare_element(void **state) {
    (void)state;
    char *fixed = NULL, *growing = NULL;
    size_t capacity = 0;
    for (size_t count = 0; count < 100; count++) {
        ASSERT_OK(MD_ALLOCATE(fixed, count, &error));
        ASSERT_OK(MD_RESERVE(growing, capacity, count, &error));
        assert_ends_at(fixed, count > 0 ? count : 1);
        assert_ends_at(growing, count > 0 ? count : 1);
        free(fixed);
    }
    free(growing);
}

static void comparisons_fail_on_nan(void **state) {
    (void)state;
    const double clean[] = {1, 2, 3}, spoilt[] = {1, NAN, 3};
    assert_true(largest_difference(clean, clean, 3) <= 0);
    assert_true(isnan(largest_difference(clean, spoilt, 3)));
    assert_true(isnan(largest_difference(spoilt, spoilt, 3)));
}

/* The known answers that are published with Random123. */
static void philox_gives_its_known_answers(void **state) {
    (void)state;
    md_random_bits zeros = md_philox(0, (md_random_bits){{0, 0, 0, 0}});
    md_random_bits pi = md_philox(
        0x299f31d0a4093822, (md_random_bits){{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}});
    assert_memory_equal(zeros.word, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}),
                        16);
    assert_memory_equal(pi.word, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}),
                        16);
}

static void graphene_is_built_at_its_relaxed_bond(void **state) {
    (void)state;
    md_tersoff potential;
    ASSERT_OK(md_tersoff_load(&potential, CARBON, &(md_elements){1, {MD_CARBON}}, 0, &error));
    ASSERT_NEAR(md_tersoff_honeycomb_bond(&potential), 1.438785, 1e-6);
    md_tersoff_destroy(&potential);
}

static void velocities_are_maxwellian_for_each_mass(void **state) {
    (void)state;
    md_system system = make_sheet(100, 50, 0);
    for (int i = 0; i < system.count; i += 2)
        system.mass[i] = 100;
    ASSERT_NEAR(md_velocities_draw(&system, 300, 7), 3.0 * system.count - 3, 0);
    double second[2] = {0}, fourth = 0, samples = 3.0 * system.count;
    for (int k = 0; k < 3 * system.count; k++) {
        double square = system.mass[k / 3] * pow(system.velocity[k % 3][k / 3], 2) /
                        (MD_BOLTZMANN * 300 * MD_ACCELERATION_UNIT);
        second[k / 3 % 2] += square;
        fourth += square * square;
    }
    ASSERT_NEAR(second[0] + second[1], samples - 3, 1e-6);
    ASSERT_NEAR(second[0] / second[1], 1, 4 * sqrt(8 / samples)); /* four standard errors */
    ASSERT_NEAR(fourth / samples, 3, 4 * sqrt(24 / samples));
    md_system_destroy(&system);
}

/* Draws velocities, and returns the size of the angular momentum about the origin. */
static double drawn_angular_momentum(md_system *system, double expected_dof) {
    ASSERT_NEAR(md_velocities_draw(system, 300, 3), expected_dof, 0);
    double momentum[3] = {0}, angular_momentum[3] = {0};
    for (int i = 0; i < system->count; i++) {
        double r[3], v[3], moment[3];
        md_gather(system->position, i, r);
        md_gather(system->velocity, i, v);
        md_cross(r, v, moment);
        for (int c = 0; c < 3; c++) {
            momentum[c] += system->mass[i] * v[c];
            angular_momentum[c] += system->mass[i] * moment[c];
        }
    }
    ASSERT_NEAR(md_norm(momentum), 0, 1e-12);
    return md_norm(angular_momentum);
}

static void only_free_bodies_lose_their_rotation(void **state) {
    (void)state;
    md_system system = make_sheet(4, 3, 0);
    assert_true(drawn_angular_momentum(&system, 3 * 48 - 3) > 0.01);
    system.cell.periodic[0] = system.cell.periodic[1] = false;
    ASSERT_NEAR(drawn_angular_momentum(&system, 3 * 48 - 6), 0, 1e-11);
    system.count = 2;
    ASSERT_NEAR(drawn_angular_momentum(&system, 1), 0, 1e-11);
    system.count = 1;
    ASSERT_NEAR(drawn_angular_momentum(&system, 0), 0, 1e-11);
    md_system_destroy(&system);
}

static void vacancies_remove_an_exact_share(void **state) {
    (void)state;
    md_system system = make_vacant_sheet(50, 25, 0, 0.01);
    assert_int_equal(system.count, 4950);
    md_system_destroy(&system);
}

int main(void) {
    const struct CMUnitTest model[] = {
        cmocka_unit_test(allocations_have_no_spare_element),
        cmocka_unit_test(comparisons_fail_on_nan),
        cmocka_unit_test(philox_gives_its_known_answers),
        cmocka_unit_test(graphene_is_built_at_its_relaxed_bond),
        cmocka_unit_test(velocities_are_maxwellian_for_each_mass),
        cmocka_unit_test(only_free_bodies_lose_their_rotation),
        cmocka_unit_test(vacancies_remove_an_exact_share),
    };
    return RUN_SUITE(model);
}
