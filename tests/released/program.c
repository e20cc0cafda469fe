/* A user's program, compiled against the header of release 0.1.0 and linked to today's libmdrun. It
 * calls every function and uses every struct. mdrun.h in this folder is that header: never edit it.
 */
#include "mdrun.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

enum { ATOMS = 4, JOBS = 4 };

static md_error error;

static void expect(bool holds, const char *condition, int line) {
    if (holds)
        return;
    printf("line %d: %s is false. The last error was: %s\n", line, condition, error.message);
    exit(EXIT_FAILURE);
}

static bool same(const char *text, const char *expected) {
    return text && strcmp(text, expected) == 0;
}

static const md_result *find(const md_result *results, size_t count, const char *name) {
    size_t k = 0;
    while (k < count && !same(results[k].name, name))
        k++;
    expect(k < count, name, __LINE__);
    return &results[k];
}

typedef struct {
    int warnings, finished_jobs;
    int64_t last_step;
    bool stop;
} observer;

static void warn(const char *message, void *context) {
    ((observer *)context)->warnings += strstr(message, "too short") != NULL;
}

static void progress(const md_report *report, void *context) {
    ((observer *)context)->last_step = report->step;
}

static bool should_stop(void *context) {
    return ((observer *)context)->stop;
}

static void watch(const md_job_news *news, void *context) {
    EXPECT(!news->failure && !news->report != !news->warning);
    if (news->finished && news->report && news->report->step == 10)
        ((observer *)context)->finished_jobs |= 1 << news->job;
}

/* The four-atom cell of graphene at its relaxed bond, where an atom has -7.978 eV and no force. */
static void run_a_simulation(void) {
    const double bond = 1.438785, a = sqrt(3) * bond;
    const double positions[3 * ATOMS] = {0,     0,          0, a / 2, bond / 2, 0,
                                         a / 2, 1.5 * bond, 0, 0,     2 * bond, 0};
    const double velocities[3 * ATOMS] = {[5] = 1e-3, [8] = -1e-3};
    const md_atoms atoms = {ATOMS,
                            (const int[]){6, 6, 6, 6},
                            positions,
                            velocities,
                            (const double[]){12, 12, 12, 13},
                            (const bool[ATOMS]){true},
                            {{a, 0, 0}, {0, 3 * bond, 0}},
                            {true, true, false}};
    observer seen = {.last_step = -1};
    const md_options options = {
        .config_text =
            "stages = ({ name = \"s\"; ensemble = \"nvt\"; temperature = 50; steps = 1; },"
            "  { steps = 10;"
            "  measure = { green_kubo = { correlation_time = 2; lags = 2; }; }; });",
        .atoms = &atoms,
        .overrides =
            (const char *[]){"engine.backend=reference", "timestep=0.5", "stages.[0].steps=20"},
        .override_count = 3,
        .no_output = true,
        .warn = warn,
        .progress = progress,
        .should_stop = should_stop,
        .context = &seen};
    md_simulation *simulation = NULL;
    EXPECT(md_simulation_create(&options, &simulation, &error) == MD_OK);

    int numbers[ATOMS];
    double masses[ATOMS], x[3 * ATOMS], v[3 * ATOMS], f[3 * ATOMS];
    md_state state = {
        .numbers = numbers, .masses = masses, .positions = x, .velocities = v, .forces = f};
    EXPECT(md_simulation_get(simulation, &state, &error) == MD_OK);
    EXPECT(numbers[3] == 6 && masses[3] == 13 && x[10] == 2 * bond && v[5] == 1e-3);
    EXPECT(state.cell[1][1] == 3 * bond && state.periodic[1] && !state.periodic[2]);
    EXPECT(fabs(state.potential_energy / ATOMS + 7.978) < 1e-3 && fabs(f[10]) < 1e-9);

    x[10] += 0.01;
    state.cell[0][0] *= 1.01;
    EXPECT(md_simulation_set(simulation, (double *)state.cell, x, v, &error) == MD_OK);
    EXPECT(md_simulation_get(simulation, &state, &error) == MD_OK);
    EXPECT(f[10] < -0.1 && state.virial[0][0] < -0.1);

    seen.stop = true;
    EXPECT(md_simulation_advance(simulation, 100, &error) == MD_STOPPED);
    seen.stop = false;
    EXPECT(md_simulation_advance(simulation, 100, &error) == MD_OK);
    EXPECT(md_simulation_get(simulation, &state, &error) == MD_OK);
    EXPECT(x[1] == 0 && seen.warnings > 0 && seen.last_step >= 0);

    md_report report = md_simulation_report(simulation);
    EXPECT(same(report.backend, "reference") && same(report.precision, "double") && !report.kernel);
    EXPECT(report.atoms == ATOMS && report.step == 30 && report.total_steps == 30);
    EXPECT(report.time == 15 && report.potential_energy == state.potential_energy);
    const md_result *temperature = find(report.results, report.result_count, "temperature");
    EXPECT(same(temperature->stage, "s") && same(temperature->unit, "K"));
    EXPECT(temperature->rank == 0 && temperature->values[0] > 0 && !temperature->text);
    EXPECT(md_simulation_close(simulation, &error) == MD_OK);
    EXPECT(md_simulation_advance(simulation, 1, &error) == MD_BAD_INPUT);
    EXPECT(strstr(error.message, "closed") != NULL);
    md_simulation_destroy(simulation);
}

static void run_a_campaign(void) {
    observer seen = {0};
    const md_options options = {
        .config_text = "structure = { lattice = \"graphene\"; cells = [3, 2]; };"
                       "engine = { backend = \"cpu\"; }; velocities = { temperature = 1; };"
                       "stages = ({ ensemble = \"nvt\"; temperature = 300; steps = 10; });"
                       "replicas = 2;"
                       "sweep = { key = \"velocities.temperature\"; values = [100, 900]; };",
        .output_path = "released.h5md",
        .overwrite = true,
        .threads = 1,
        .context = &seen};
    md_needs needs;
    EXPECT(md_check(&options, &needs, &error) == MD_OK);
    EXPECT(strstr(needs.config, "timestep") && same(needs.backend, "cpu"));
    EXPECT(needs.resumed_at == -1 && needs.atoms == 24 && needs.steps == 10);
    EXPECT(needs.host_bytes > 0 && needs.disk_bytes > 0);
    free(needs.config);

    md_campaign *campaign = NULL;
    int statuses[JOBS] = {-1, -1, -1, -1};
    const md_placement alone = {0, 1, 0, 1, false};
    EXPECT(md_campaign_create(&options, &campaign, &error) == MD_OK);
    EXPECT(md_campaign_run(campaign, &alone, watch, statuses, &error) == MD_OK);
    EXPECT(seen.finished_jobs == (1 << JOBS) - 1 && statuses[JOBS - 1] == MD_OK);
    EXPECT(md_campaign_pool(campaign, statuses, &error) == MD_OK);

    md_campaign_report report = md_campaign_describe(campaign);
    EXPECT(report.replicas == 2 && report.values == 2 && report.jobs == JOBS);
    EXPECT(same(report.output_path, "released.h5md"));
    EXPECT(same(find(report.sweep, report.sweep_count, "key")->text, "velocities.temperature"));
    const md_result *series = find(report.sweep, report.sweep_count, "temperature");
    EXPECT(series->rank == 1 && series->shape[0] == 2 && series->values[1] > series->values[0]);
    EXPECT(find(report.pooled, report.pooled_count, "temperature")->values[0] == series->values[0]);
    md_campaign_destroy(campaign);
}

int main(void) {
    EXPECT(strchr(md_version(), '.') != NULL);
    run_a_simulation();
    run_a_campaign();
    return EXIT_SUCCESS;
}
