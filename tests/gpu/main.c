/* usage: test-gpu cuda KERNEL PRECISION [one-step] [TEST-PATTERN]... */
#include "gpu/suites.h"

md_engine_settings engine;

int main(int argc, char **argv) {
    engine = engine_from_words(argc - 1, argv + 1);
    return exit_status(run_failure_suite() + run_repeatability_suite() + run_coupled_suite() +
                       run_untiled_suite() + run_host_program_suite());
}
