/* What every backend must pass. Each suite returns its number of failures. */
#ifndef MD_TESTS_CONFORMANCE_SUITES_H
#define MD_TESTS_CONFORMANCE_SUITES_H

#include "support/fixture.h"
#include "support/systems.h"

/* The engine under test, from the command line. */
extern md_engine_settings engine;

int run_published_suite(void);
int run_dynamics_suite(void);
int run_list_suite(void);
int run_force_suite(void);
int run_gas_suite(void);
int run_airebo_suite(void);
int run_nep_suite(void);
int run_interlayer_suite(void);
int run_coupled_suite(void);
int run_adaptive_suite(void);

#endif
