/* usage: test-conformance BACKEND [KERNEL] [PRECISION] [SIMD] [one-step] [untiled]
 * [TEST-PATTERN]... */
#include "conformance/suites.h"

md_engine_settings engine;

int main(int argc, char **argv) {
    engine = engine_from_words(argc - 1, argv + 1);
    return exit_status(run_published_suite() + run_dynamics_suite() + run_list_suite() +
                       run_coupled_suite() + run_adaptive_suite() + run_force_suite() +
                       run_gas_suite() + run_airebo_suite() + run_nep_suite() +
                       run_interlayer_suite());
}
