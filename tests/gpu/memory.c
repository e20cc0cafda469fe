/* The tests that measure or fill the device's memory, and so must have the GPU to themselves.
 * usage: test-device-memory cuda KERNEL PRECISION [one-step] [TEST-PATTERN]... */
#include "gpu/suites.h"

#include <cuda_runtime_api.h>

md_engine_settings engine;

static size_t free_device_memory(void) {
    size_t available = 0, total = 0;
    assert_int_equal(cudaMemGetInfo(&available, &total), cudaSuccess);
    return available;
}

static void destroying_gives_the_memory_back(void **state) {
    (void)state;
    md_system system = make_sheet(70, 36, 600);
    size_t before = 0;
    for (int run = 0; run <= 100; run++) {
        fixture *r = fixture_create(&system, CARBON, &engine);
        fixture_advance(r, 1, 5);
        fixture_destroy(r);
        if (run == 0) /* the runtime has now loaded the kernels and reserved their stacks */
            before = free_device_memory();
    }
    assert_true(free_device_memory() >= before);
    md_system_destroy(&system);
}

static void too_little_memory_is_named(void **state) {
    (void)state;
    md_system system = make_sheet(600, 500, 600), small = make_sheet(5, 3, 600);
    fixture *bystander = fixture_create(&small, CARBON, &engine);
    md_backend_input input = {&system, &bystander->potential, engine, 0};

    size_t available = 0, total = 0, left = 100 * (size_t)system.count; /* under half the need */
    void *ballast = NULL;
    assert_int_equal(cudaMemGetInfo(&available, &total), cudaSuccess);
    assert_int_equal(cudaMalloc(&ballast, available - left), cudaSuccess);
    md_backend *backend = NULL;
    md_error error;
    md_status status = md_backend_create(&input, &backend, &error);
    md_backend_destroy(backend);
    assert_int_equal(cudaFree(ballast), cudaSuccess);
    assert_int_equal(status, MD_FAILED);
    ASSERT_CONTAINS(error.message, "1200000 atoms hold");
    ASSERT_CONTAINS(error.message, "out of memory");

    fixture_advance(bystander, 1, 10);
    fixture_confirm_forces(bystander, CARBON);
    fixture_destroy(bystander);
    md_system_destroy(&small);
    md_system_destroy(&system);
}

int main(int argc, char **argv) {
    engine = engine_from_words(argc - 1, argv + 1);
    const struct CMUnitTest memory[] = {cmocka_unit_test(destroying_gives_the_memory_back),
                                        cmocka_unit_test(too_little_memory_is_named)};
    return exit_status(RUN_SUITE(memory));
}
