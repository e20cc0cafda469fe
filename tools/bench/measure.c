#include "measure.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* The potential energy per atom at step 0, by the reference backend. A few cells of a pristine
 * sheet give the same as all of it. */
static md_status reference_energy(const bench_case *c, double *energy, md_error *error) {
    const char *overrides[] = {"engine.backend=reference", "structure.cells=[3,2]"};
    md_options options = {.config_path = "run.cfg",
                          .overrides = overrides,
                          .override_count = bench_is_built(c) ? 2 : 1,
                          .overwrite = true};
    md_simulation *simulation = NULL;
    MD_TRY(md_simulation_create(&options, &simulation, error));
    md_report report = md_simulation_report(simulation);
    *energy = report.potential_energy / (double)report.atoms;
    md_simulation_destroy(simulation);
    return MD_OK;
}

static md_status check(const bench_case *c, const md_report *start, const md_report *end,
                       md_error *error) {
    double expected = NAN, found = start->potential_energy / (double)start->atoms;
    MD_TRY(reference_energy(c, &expected, error));
    if (!(fabs(found - expected) <= 2e-5))
        return MD_FAIL(error, "the energy at step 0 is %.8f eV/atom, and the reference's is %.8f",
                       found, expected);
    if (!(fabs(end->energy_change) <= bench_energy_tolerance(c)))
        return MD_FAIL(error, "the energy changed by %.2g eV/atom", end->energy_change);
    if (bench_is_built(c) && !c->melts && !(fabs(end->temperature - 300) <= 40))
        return MD_FAIL(error, "the sheet is at %.0f K, and should have settled near 300",
                       end->temperature);
    return MD_OK;
}

static md_status time_steps(const bench_case *c, md_simulation *simulation, double least_seconds,
                            bench_result *result, md_error *error) {
    /* A CPU, or NEP, would take minutes over a whole thermo interval of a large sheet. */
    int64_t stride =
        md_simulation_report(simulation).kernel && !bench_has_nep(c) ? BENCH_THERMO_EVERY : 200;
    MD_TRY(md_simulation_advance(simulation, stride, error));
    int64_t builds = md_simulation_report(simulation).list_builds;
    double started = md_clock_seconds();
    do {
        MD_TRY(md_simulation_advance(simulation, stride, error));
        result->steps += stride;
        result->seconds = md_clock_seconds() - started;
    } while (result->seconds < least_seconds || result->steps < c->least_steps);
    result->rebuilds = md_simulation_report(simulation).list_builds - builds;
    return MD_OK;
}

static void describe(bench_result *result, const md_report *start, const md_report *end) {
    snprintf(result->engine, sizeof result->engine, "%s%s%s", end->backend, end->kernel ? " " : "",
             end->kernel ? end->kernel : "");
    snprintf(result->precision, sizeof result->precision, "%s", end->precision);
    snprintf(result->hardware, sizeof result->hardware, "%s", end->hardware);
    result->atoms = end->atoms;
    result->energy = (start->potential_energy + start->kinetic_energy) / (double)end->atoms;
    result->last_energy = (end->potential_energy + end->kinetic_energy) / (double)end->atoms;
    result->temperature = end->temperature;
    result->energy_drift = end->energy_drift;
    result->device_bytes = end->device_bytes;
    result->many_steps = end->many_steps;
}

md_status bench_measure(const bench_case *c, const md_options *options, double least_seconds,
                        bench_result *result, md_error *error) {
    md_simulation *simulation = NULL;
    double started = md_clock_seconds();
    MD_TRY(md_simulation_create(options, &simulation, error));
    *result = (bench_result){.startup_seconds = md_clock_seconds() - started};
    md_report start = md_simulation_report(simulation);
    md_status status = time_steps(c, simulation, least_seconds, result, error);
    md_report end = md_simulation_report(simulation);
    describe(result, &start, &end);

    md_simulation_destroy(simulation);
    if (status == MD_OK)
        status = check(c, &start, &end, error);
    unlink("run.h5md");
    return status;
}
