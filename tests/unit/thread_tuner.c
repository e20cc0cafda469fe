/* The cpu backend's choice of threads, on machines that are only modelled. */
#include "backend/cpu/thread_tuner.h"
#include "support/fixture.h"

/* Runs for a minute on `cores`, and returns the steps taken as a share of the most possible. */
static double efficiency(md_thread_tuner *tuner, int cores, double work) {
    double seconds = 0;
    int steps = 0;
    for (; seconds < 60; steps++) {
        assert_in_range(tuner->size, 1, tuner->most);
        double step = work / tuner->size + (tuner->size > cores ? 0.01 : 0);
        md_thread_tuner_count_step(tuner, step);
        seconds += step;
    }
    return steps * work / cores / seconds;
}

static void an_idle_machine_is_used_whole(void **state) {
    (void)state;
    for (int cores = 1; cores <= 64; cores *= 2) {
        md_thread_tuner quick = md_thread_tuner_of(cores), slow = md_thread_tuner_of(cores);
        assert_true(efficiency(&quick, cores, 1e-3) > 0.95);
        assert_true(efficiency(&slow, cores, 0.1) > 0.95);
    }
}

static void the_thread_count_falls_and_grows_back(void **state) {
    (void)state;
    for (int cores = 2; cores <= 64; cores *= 2) {
        md_thread_tuner tuner = md_thread_tuner_of(cores);
        assert_true(efficiency(&tuner, cores - 1, 1e-3) > 0.7);
        assert_true(efficiency(&tuner, cores / 2, 1e-3) > 0.7);
        assert_true(efficiency(&tuner, cores, 1e-3) > 0.95);
    }
}

int main(void) {
    const struct CMUnitTest tuner[] = {
        cmocka_unit_test(an_idle_machine_is_used_whole),
        cmocka_unit_test(the_thread_count_falls_and_grows_back),
    };
    return RUN_SUITE(tuner);
}
