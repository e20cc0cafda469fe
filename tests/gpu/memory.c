/* A device that has too little memory left. */
#include "gpu/suites.h"

#include <cuda_runtime_api.h>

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

int run_memory_suite(void) {
    const struct CMUnitTest memory[] = {cmocka_unit_test(too_little_memory_is_named)};
    return RUN_SUITE(memory);
}
