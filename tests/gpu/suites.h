/* What only a GPU can get wrong. Each suite returns its number of failures. */
#ifndef MD_TESTS_GPU_SUITES_H
#define MD_TESTS_GPU_SUITES_H

#include "support/fixture.h"
#include "support/systems.h"

/* From the command line. */
extern md_engine_settings engine;

int run_coupled_suite(void);
int run_untiled_suite(void);
int run_failure_suite(void);
int run_host_program_suite(void);
int run_repeatability_suite(void);

#endif
