/* The backend inside a program that uses CUDA and threads itself. */
#include "gpu/suites.h"

#include "backend/cuda/device.h"

#include <pthread.h>

static md_cuda_saved_context driver; /* for its functions */

static CUcontext current_context(void) {
    CUcontext context = NULL;
    assert_int_equal(driver.get_context(&context), CUDA_SUCCESS);
    return context;
}

static void find_driver(void) {
    assert_int_equal(md_cuda_enter(&driver, engine.device), cudaSuccess);
    md_cuda_leave(&driver);
    assert_true(driver.is_set);
}

/* The caller has no context, and then that of each device in turn. */
static void the_callers_device_is_kept(void **state) {
    (void)state;
    find_driver();
    md_system system = make_sheet(20, 12, 600);
    fixture *expected = fixture_create(&system, CARBON, &engine);
    fixture_advance(expected, 1, 30);
    int count = 0;
    assert_int_equal(cudaGetDeviceCount(&count), cudaSuccess);
    for (int device = -1; device < count; device++) {
        assert_int_equal(driver.set_context(NULL), CUDA_SUCCESS);
        if (device >= 0)
            assert_int_equal(cudaSetDevice(device), cudaSuccess);
        CUcontext callers = current_context();
        fixture *run = fixture_create(&system, CARBON, &engine);
        assert_ptr_equal(current_context(), callers);
        fixture_advance(run, 1, 30);
        assert_ptr_equal(current_context(), callers);
        assert_same_bits(run, expected);
        fixture_destroy(run);
        assert_ptr_equal(current_context(), callers);
    }
    assert_int_equal(cudaSetDevice(engine.device), cudaSuccess);
    fixture_destroy(expected);
    md_system_destroy(&system);
}

typedef struct {
    md_backend *backend;
    md_status status;
    CUcontext left;
} thread_call;

static void *advance_elsewhere(void *context) {
    thread_call *e = context;
    e->status = md_backend_advance(e->backend, 10, &(md_error){0});
    driver.get_context(&e->left);
    return NULL;
}

static void each_call_may_come_from_another_thread(void **state) {
    (void)state;
    find_driver();
    md_system system = make_sheet(20, 12, 600);
    fixture *expected = fixture_create(&system, CARBON, &engine);
    fixture *run = fixture_create(&system, CARBON, &engine);
    fixture_advance(expected, 1, 32);
    fixture_advance(run, 1, 1);
    for (int call = 0; call < 3; call++) {
        thread_call e = {.backend = run->backend};
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, advance_elsewhere, &e), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_int_equal(e.status, MD_OK);
        assert_null(e.left);
    }
    fixture_continue(run, 1);
    assert_same_bits(run, expected);
    fixture_destroy(run);
    fixture_destroy(expected);
    md_system_destroy(&system);
}

static void an_error_that_the_caller_left_is_not_blamed_on_a_kernel(void **state) {
    (void)state;
    md_system system = make_sheet(5, 3, 600);
    fixture *run = fixture_create(&system, CARBON, &engine);
    fixture_advance(run, 1, 1);
    assert_int_equal(cudaSetDevice(1 << 20), cudaErrorInvalidDevice);
    fixture_continue(run, 10);
    fixture_confirm_forces(run, CARBON);
    fixture_destroy(run);
    md_system_destroy(&system);
}

int run_host_program_suite(void) {
    const struct CMUnitTest host_program[] = {
        cmocka_unit_test(the_callers_device_is_kept),
        cmocka_unit_test(each_call_may_come_from_another_thread),
        cmocka_unit_test(an_error_that_the_caller_left_is_not_blamed_on_a_kernel),
    };
    return RUN_SUITE(host_program);
}
