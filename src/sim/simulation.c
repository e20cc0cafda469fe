/* mdrun.h: runs the stages on a backend, and records what falls due. */
#include "base/memory.h"
#include "sim/drift.h"
#include "sim/final_structure.h"
#include "sim/recorder.h"
#include "sim/stage_run.h"

#include <inttypes.h>

/* With thermo rows off or rare, the energy is still looked at this often. */
static const int64_t WATCH_EVERY = 10000;

static const double MICROMETRE = 1e4;

struct md_simulation {
    md_setup setup; /* its system is given up once the backend has it, unless it is needed again */
    md_options options;
    md_backend *backend;
    md_recorder *recorder;
    char *backup_path;

    md_stage_run run;
    int stages_begun;
    int64_t total_steps; /* at most: a stage may stop early */
    md_results results;
    size_t results_written;

    md_drift drift;
    int64_t frames;
    bool warned_of_drift, warned_of_reach;
};

const char *md_version(void) {
    return MD_VERSION;
}

static void warn_of_tilted_cell(const md_simulation *self) {
    const md_cell *cell = &self->setup.system.cell;
    const double(*v)[3] = cell->vector;
    bool standard = fabs(v[0][1]) + fabs(v[0][2]) + fabs(v[1][2]) < 1e-9;
    if (!standard && md_cell_periodic_count(cell) > 0 &&
        self->setup.settings.output.trajectory_every > 0)
        md_warn(&self->options, "MDAnalysis will get periodic distances wrong in this output: it "
                                "needs the cell's a along x, and b in the xy plane");
}

static void warn_of_drift(md_simulation *self) {
    if (self->warned_of_drift || !md_drift_is_excessive(&self->drift))
        return;
    self->warned_of_drift = true;
    md_warn(&self->options,
            "the conserved energy has drifted by %+.2g eV/atom at step %" PRId64 ". Try a shorter "
            "timestep than %g fs: edges and vacancies need 0.25 fs, and breaking bonds less",
            self->drift.change, self->run.now.step, self->run.stage->timestep);
}

static void warn_of_reach(md_simulation *self, double reach) {
    if (self->warned_of_reach || reach <= MICROMETRE ||
        self->setup.settings.output.precision == MD_STORE_DOUBLE)
        return;
    self->warned_of_reach = true;
    md_warn(&self->options, "coordinates go beyond a micrometre, where single-precision frames "
                            "resolve only 0.001 angstrom: set output.precision = \"double\"");
}

static bool is_due(const md_simulation *self, int64_t every) {
    int64_t step = self->backend->step;
    return every > 0 && (step % every == 0 || step == self->total_steps);
}

static md_status record(md_simulation *self, md_error *error) {
    const md_output_settings *output = &self->setup.settings.output;
    const md_thermo *now = &self->run.now;
    if (now->step > 0 && !md_stage_minimizes(self->run.stage) &&
        (is_due(self, output->thermo_every) || is_due(self, WATCH_EVERY))) {
        md_drift_sample(&self->drift, now);
        warn_of_drift(self);
    }
    if (is_due(self, output->thermo_every))
        MD_TRY(md_recorder_add_thermo(self->recorder, now, error));
    if (is_due(self, output->trajectory_every)) {
        MD_TRY(md_recorder_add_frame(self->recorder, now->time, error));
        self->frames++;
    }
    warn_of_reach(self, md_recorder_reach(self->recorder));
    if (output->structure && now->step == self->total_steps)
        return md_final_structure_write(&self->setup, self->backend, self->options.overwrite,
                                        error);
    return MD_OK;
}

static md_status write_new_results(md_simulation *self, md_error *error) {
    for (; self->results_written < self->results.count; self->results_written++)
        MD_TRY(md_recorder_add_result(self->recorder, &self->results.item[self->results_written],
                                      error));
    return MD_OK;
}

/* Finishes the stage if it is over, and so on until one has steps to take or none is left. */
static md_status pass_stages(md_simulation *self, md_error *error) {
    const md_settings *settings = &self->setup.settings;
    while (self->stages_begun == 0 || self->run.over) {
        if (self->stages_begun > 0)
            MD_TRY(md_stage_run_finish(&self->run, error));
        if (self->recorder)
            MD_TRY(write_new_results(self, error));
        if (self->stages_begun == settings->stage_count)
            break;
        MD_TRY(md_stage_run_begin(&self->run, &settings->stages[self->stages_begun++], error));
    }
    return MD_OK;
}

/* Shortens `steps` to end on the next multiple of `every`. */
static int64_t until_multiple(int64_t steps, int64_t step, int64_t every) {
    int64_t next = every > 0 ? every - step % every : steps;
    return next < steps ? next : steps;
}

md_status md_simulation_advance(md_simulation *simulation, int64_t steps, md_error *error) {
    md_simulation *self = simulation;
    const md_output_settings *output = &self->setup.settings.output;
    if (!self->recorder)
        return MD_REFUSE(error, "a simulation cannot advance once it is closed");
    while (steps > 0 && self->backend->step < self->total_steps) {
        int64_t step = self->backend->step, left = md_stage_run_steps_left(&self->run);
        int64_t stride = until_multiple(steps, step, WATCH_EVERY);
        stride = until_multiple(stride, step, output->thermo_every);
        stride = until_multiple(stride, step, output->trajectory_every);
        MD_TRY(md_stage_run_advance(&self->run, stride, error));
        int64_t taken = self->backend->step - step;
        steps -= taken;
        self->total_steps -= left - taken - md_stage_run_steps_left(&self->run);
        MD_TRY(record(self, error));
        MD_TRY(pass_stages(self, error));
    }
    return MD_OK;
}

static md_status start(md_simulation *self, md_error *error) {
    md_setup *setup = &self->setup;
    md_settings *settings = &setup->settings;
    md_backend_input input = {&setup->system, &setup->potential, settings->engine,
                              settings->output.trajectory_every > 0 ? settings->output.fields : 0};
    input.fields |= md_final_structure_fields(&settings->output);
    MD_TRY(md_backend_create(&input, &self->backend, error));
    settings->engine.backend = self->backend->kind;
    settings->engine.precision = self->backend->precision;

    self->total_steps = setup->total_steps;
    self->run = (md_stage_run){.setup = setup,
                               .backend = self->backend,
                               .results = &self->results,
                               .options = &self->options};
    md_stage_run_prepare(&self->run);
    MD_TRY(pass_stages(self, error));

    md_h5md_header header = {settings,
                             &setup->system,
                             setup->potential.text,
                             self->backend->hardware,
                             self->run.plan.freedoms,
                             !isnan(setup->volume_per_measure)};
    MD_TRY(md_recorder_create(&header, self->backend, self->options.overwrite, &self->backup_path,
                              &self->recorder, error));
    warn_of_tilted_cell(self);
    if (!settings->output.structure && !md_stages_need_atoms(setup))
        md_system_destroy(&setup->system);
    self->drift = md_drift_begin(&self->run.now, setup->atoms);
    MD_TRY(record(self, error));
    return write_new_results(self, error);
}

md_status md_simulation_create(const md_options *options, md_simulation **simulation,
                               md_error *error) {
    MD_TRY(MD_ALLOCATE(*simulation, 1, error));
    (*simulation)->options = *options;
    md_status status = md_setup_create(&(*simulation)->setup, options, error);
    if (status == MD_OK)
        status = start(*simulation, error);
    if (status != MD_OK) {
        md_simulation_destroy(*simulation);
        *simulation = NULL;
    }
    return status;
}

md_report md_simulation_report(const md_simulation *simulation) {
    const md_simulation *self = simulation;
    const md_backend *backend = self->backend;
    const md_settings *settings = &self->setup.settings;
    const md_thermo *now = &self->run.now;
    return (md_report){
        .backend = md_backend_names[backend->kind],
        .precision = md_precision_names[backend->precision],
        .hardware = backend->hardware,
        .kernel =
            backend->kind == MD_BACKEND_CUDA ? md_kernel_names[settings->engine.kernel] : NULL,
        .stage = self->run.stage->name,
        .output_path = settings->output.file,
        .backup_path = self->backup_path,
        .atoms = self->setup.atoms,
        .step = now->step,
        .total_steps = self->total_steps,
        .frames = self->frames,
        .time = now->time,
        .temperature = now->temperature,
        .kinetic_energy = now->kinetic_energy,
        .potential_energy = now->potential_energy,
        .energy_change = now->conserved_energy / self->setup.atoms - self->drift.start,
        .energy_drift = md_drift_slope(&self->drift),
        .list_builds = backend->list_builds,
        .device_allocations = backend->device_allocations,
        .device_bytes = backend->device_bytes,
        .many_steps = backend->many_steps,
        .results = self->results.item,
        .result_count = self->results.count,
    };
}

md_status md_simulation_close(md_simulation *simulation, md_error *error) {
    double reach = 0;
    md_status status = md_recorder_close(simulation->recorder, &reach, error);
    simulation->recorder = NULL;
    warn_of_reach(simulation, reach);
    return status;
}

void md_simulation_destroy(md_simulation *simulation) {
    if (!simulation)
        return;
    md_error ignored;
    md_simulation_close(simulation, &ignored);
    md_stage_run_destroy(&simulation->run);
    md_results_destroy(&simulation->results);
    md_backend_destroy(simulation->backend);
    md_setup_destroy(&simulation->setup);
    free(simulation->backup_path);
    free(simulation);
}
