/* A short run with the coupled step, which the engine under test and the reference backend both
 * take. */
#ifndef MD_TESTS_CONFORMANCE_TEST_CASE_H
#define MD_TESTS_CONFORMANCE_TEST_CASE_H

#include "conformance/suites.h"

enum { STEPS = 200, MOST_ATOMS = 512 };

typedef struct {
    md_system system;
    const char *potential;
    md_integrator integrator;
    uint8_t integration_groups[MOST_ATOMS];
} test_case;

static const double X[3] = {1, 0, 0}, Y[3] = {0, 1, 0};

/* STEPS steps of NVE with the default potential, until the calls below add to it. */
test_case test_case_of(md_system system);
void add_bath(test_case *t, md_thermostat thermostat, int atoms);
void free_mode(test_case *t, const double u[3], const double w[3], double stress_volume_per_atom);
void constrain(test_case *t, int i, double speed);

/* Evaluates step 0. The caller destroys the fixture. */
fixture *start(const test_case *t, const md_engine_settings *on);

/* Repeats a whole run in other calls and with a restore, and on the GPU by another kernel
 * on other tiles. Every bit must be the same. */
void assert_repeats(const test_case *t, const fixture *whole);

/* For a run too chaotic to follow. Confirms the forces every few steps, so that a pair which a list
 * lacks is seen, and ends with assert_repeats. Destroys the test case's system. The caller destroys
 * the fixture. */
fixture *confirm_as_it_runs(test_case *t, int steps_between);

/* Holds the run to the reference backend, to the conserved energy, and to assert_repeats.
 * Destroys the test case's system. The caller destroys the fixture. */
fixture *follow(test_case *t);

#endif
