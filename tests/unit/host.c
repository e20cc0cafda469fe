/* The library leaves a host program's HDF5, signals and children alone. */
#include "support/check.h"

#include <hdf5.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const md_options OPTIONS = {
    .config_text = "structure = { lattice = \"graphene\"; cells = [5, 3]; };"
                   "velocities = { temperature = 300; }; engine = { backend = \"reference\"; };"
                   "stages = ({ steps = 100; }); output = { trajectory_every = 1; };",
    .output_path = "host.h5md",
    .overwrite = true,
    .threads = 1};

static md_simulation *create(bool resume) {
    md_options options = OPTIONS;
    options.resume = resume;
    md_simulation *simulation = NULL;
    ASSERT_OK(md_simulation_create(&options, &simulation, &error));
    return simulation;
}

static void finish(md_simulation *simulation, int64_t steps) {
    ASSERT_OK(md_simulation_advance(simulation, steps, &error));
    ASSERT_OK(md_simulation_close(simulation, &error));
    md_simulation_destroy(simulation);
}

static int remove_output(void **state) {
    (void)state;
    unlink("host.h5md.ckpt");
    return unlink("host.h5md");
}

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    ++*(int *)count;
    return 0;
}

static void the_hosts_error_handler_hears_only_the_host(void **state) {
    (void)state;
    static int errors;
    H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
    finish(create(false), 10);
    md_simulation *simulation = create(true);
    assert_int_equal(errors, 0);
    assert_true(H5Fopen("missing.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    assert_int_equal(errors, 1);

    hid_t file = H5Fopen("host.h5md", H5F_ACC_RDONLY, H5P_DEFAULT);
    finish(simulation, 10);
    assert_true(H5Fclose(file) >= 0);
    assert_int_equal(errors, 1);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
}

/* If the output thread took the signal, that would end this process. */
static void a_signal_that_the_host_blocks_waits_for_it(void **state) {
    (void)state;
    md_simulation *simulation = create(false);
    sigset_t wanted, before;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &wanted, &before);
    kill(getpid(), SIGUSR2);
    finish(simulation, 10);
    assert_int_equal(sigtimedwait(&wanted, NULL, &(struct timespec){0}), SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void a_file_size_limit_fails_the_call_and_leaves_no_file_open(void **state) {
    (void)state;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    for (rlim_t bytes = 50; bytes < 2000000; bytes *= 2) {
        md_error failure;
        md_simulation *simulation = NULL;
        md_options options = OPTIONS;
        options.overrides = (const char *[]){"stages.[0].steps=100000"};
        options.override_count = 1;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max});
        md_status status = md_simulation_create(&options, &simulation, &failure);
        if (status == MD_OK)
            status = md_simulation_advance(simulation, INT64_MAX, &failure);
        md_simulation_destroy(simulation);
        setrlimit(RLIMIT_FSIZE, &before);
        assert_int_equal(status, MD_FAILED);
        ASSERT_CONTAINS(failure.message, "File too large");
        assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    }
}

/* The child outlives the parent's simulation, and then closes HDF5 as its exit would. */
static void a_forked_child_neither_writes_nor_locks_the_output(void **state) {
    (void)state;
    int gate[2], status = -1;
    md_simulation *simulation = create(false);
    ASSERT_OK(md_simulation_advance(simulation, 10, &error));
    ASSERT_OK(md_simulation_set(simulation, NULL, NULL, NULL, &error));
    assert_int_equal(pipe(gate), 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        bool refused = read(gate[0], &(char){0}, 1) == 0 &&
                       md_simulation_advance(simulation, 1, &(md_error){0}) == MD_BAD_INPUT;
        md_simulation_destroy(simulation);
        H5close();
        _exit(!refused);
    }
    finish(simulation, 40);
    finish(create(true), 10);
    close(gate[0]);
    close(gate[1]);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    simulation = create(true);
    assert_int_equal(md_simulation_report(simulation).frames, 61);
    finish(simulation, 1);
}

int main(void) {
    const struct CMUnitTest host[] = {
        cmocka_unit_test_teardown(the_hosts_error_handler_hears_only_the_host, remove_output),
        cmocka_unit_test_teardown(a_signal_that_the_host_blocks_waits_for_it, remove_output),
        cmocka_unit_test_teardown(a_file_size_limit_fails_the_call_and_leaves_no_file_open,
                                  remove_output),
        cmocka_unit_test_teardown(a_forked_child_neither_writes_nor_locks_the_output,
                                  remove_output),
    };
    return cmocka_run_group_tests(host, NULL, NULL) != 0;
}
