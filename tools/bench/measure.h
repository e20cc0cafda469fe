/* Times a case through mdrun.h, as md-run runs it, and checks the result. */
#ifndef MD_BENCH_MEASURE_H
#define MD_BENCH_MEASURE_H

#include "cases.h"

typedef struct {
    char engine[64], precision[16], hardware[300];
    int64_t atoms, steps, rebuilds;
    double seconds, startup_seconds;
    double energy;      /* potential and kinetic at step 0, eV/atom */
    double last_energy; /* the same at the end, for md-run */
    double temperature, energy_drift;
    size_t device_bytes;
    bool many_steps;
} bench_result;

/* Runs run.cfg of the working directory. Fails, with no time, if the result is wrong. */
md_status bench_measure(const bench_case *c, const md_options *options, double least_seconds,
                        bench_result *result, md_error *error);

static inline double bench_rate(const bench_result *result) {
    return (double)result->atoms * (double)result->steps / result->seconds;
}

#endif
