/* The cpu backend's choice of threads, on machines that are only modelled. */
#include "backend/cpu/thread_tuner.h"
#include "support/fixture.h"

/* Runs for a minute on `cores`, and returns the steps taken as a share of the most possible. */
static double efficiency(md_team *team, int cores, double work) {
    double seconds = 0;
    int steps = 0;
    for (; seconds < 60; steps++) {
        assert_in_range(team->size, 1, team->most);
        double step = work / team->size + (team->size > cores ? 0.01 : 0);
        md_team_count_step(team, step);
        seconds += step;
    }
    return steps * work / cores / seconds;
}

static void an_idle_machine_is_used_whole(void **state) {
    (void)state;
    for (int cores = 1; cores <= 64; cores *= 2) {
        md_team quick = md_team_of(cores), slow = md_team_of(cores);
        assert_true(efficiency(&quick, cores, 1e-3) > 0.95);
        assert_true(efficiency(&slow, cores, 0.1) > 0.95);
    }
}

static void a_team_gives_way_and_grows_back(void **state) {
    (void)state;
    for (int cores = 2; cores <= 64; cores *= 2) {
        md_team team = md_team_of(cores);
        assert_true(efficiency(&team, cores - 1, 1e-3) > 0.7);
        assert_true(efficiency(&team, cores / 2, 1e-3) > 0.7);
        assert_true(efficiency(&team, cores, 1e-3) > 0.95);
    }
}

int main(void) {
    const struct CMUnitTest team[] = {
        cmocka_unit_test(an_idle_machine_is_used_whole),
        cmocka_unit_test(a_team_gives_way_and_grows_back),
    };
    return RUN_SUITE(team);
}
