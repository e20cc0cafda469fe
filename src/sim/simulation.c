/* mdrun.h: runs the stages on a backend, and records what falls due. */
#include "base/memory.h"
#include "sim/drift.h"
#include "sim/final_structure.h"
#include "sim/recorder.h"
#include "sim/setup.h"

#include <inttypes.h>

/* With thermo rows off or rare, the energy is still looked at this often. */
static const int64_t WATCH_EVERY = 10000;

static const double MICROMETRE = 1e4;

struct md_simulation {
    md_setup setup; /* its system is given up once the backend has it, unless it is to be written */
    md_options options;
    md_backend *backend;
    md_recorder *recorder;
    char *backup_path;
    int atoms;

    int stage;
    int64_t stage_first_step;
    double stage_first_time;

    md_thermo now;
    md_drift drift;
    int64_t frames;
    bool warned_of_drift, warned_of_reach;
};

const char *md_version(void) {
    return MD_VERSION;
}

#define WARN(self, ...)                                                                            \
    do {                                                                                           \
        md_error warning;                                                                          \
        md_error_set(&warning, __VA_ARGS__);                                                       \
        if ((self)->options.warn)                                                                  \
            (self)->options.warn(warning.message, (self)->options.context);                        \
    } while (0)

static const md_stage *present_stage(const md_simulation *self) {
    return &self->setup.settings.stages[self->stage];
}

static void warn_of_tilted_cell(const md_simulation *self) {
    const md_cell *cell = &self->setup.system.cell;
    const double(*v)[3] = cell->vector;
    bool standard = fabs(v[0][1]) + fabs(v[0][2]) + fabs(v[1][2]) < 1e-9;
    if (!standard && md_cell_periodic_count(cell) > 0 &&
        self->setup.settings.output.trajectory_every > 0)
        WARN(self, "MDAnalysis will get periodic distances wrong in this output: it needs the "
                   "cell's a along x, and b in the xy plane");
}

static void warn_of_drift(md_simulation *self) {
    if (self->warned_of_drift || !md_drift_is_excessive(&self->drift))
        return;
    self->warned_of_drift = true;
    WARN(self,
         "the conserved energy has drifted by %+.2g eV/atom at step %" PRId64 ". Try a shorter "
         "timestep than %g fs: edges and vacancies need 0.25 fs, and breaking bonds less",
         self->drift.change, self->now.step, present_stage(self)->timestep);
}

static void warn_of_reach(md_simulation *self, double reach) {
    if (self->warned_of_reach || reach <= MICROMETRE ||
        self->setup.settings.output.precision == MD_STORE_DOUBLE)
        return;
    self->warned_of_reach = true;
    WARN(self, "coordinates go beyond a micrometre, where single-precision frames resolve only "
               "0.001 angstrom: set output.precision = \"double\"");
}

static bool is_due(const md_simulation *self, int64_t every) {
    int64_t step = self->backend->step;
    return every > 0 && (step % every == 0 || step == self->setup.total_steps);
}

static void observe(md_simulation *self) {
    self->now = md_thermo_of(&self->backend->totals, self->setup.freedoms, self->setup.volume);
    self->now.step = self->backend->step;
    self->now.time = self->stage_first_time + (double)(self->now.step - self->stage_first_step) *
                                                  present_stage(self)->timestep;
}

static md_status record(md_simulation *self, md_error *error) {
    const md_output_settings *output = &self->setup.settings.output;
    if (self->now.step > 0 && (is_due(self, output->thermo_every) || is_due(self, WATCH_EVERY))) {
        md_drift_sample(&self->drift, &self->now);
        warn_of_drift(self);
    }
    if (is_due(self, output->thermo_every))
        MD_TRY(md_recorder_add_thermo(self->recorder, &self->now, error));
    if (is_due(self, output->trajectory_every)) {
        MD_TRY(md_recorder_add_frame(self->recorder, self->now.time, error));
        self->frames++;
    }
    warn_of_reach(self, md_recorder_reach(self->recorder));
    if (output->structure && self->now.step == self->setup.total_steps)
        return md_final_structure_write(&self->setup, self->backend, self->options.overwrite,
                                        error);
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
    while (steps > 0 && self->backend->step < self->setup.total_steps) {
        int64_t step = self->backend->step;
        int64_t left = self->stage_first_step + present_stage(self)->steps - step;
        if (left == 0) {
            self->stage++;
            self->stage_first_step = step;
            self->stage_first_time = self->now.time;
            continue;
        }
        int64_t stride = until_multiple(left < steps ? left : steps, step, WATCH_EVERY);
        stride = until_multiple(stride, step, output->thermo_every);
        stride = until_multiple(stride, step, output->trajectory_every);
        MD_TRY(md_backend_advance(self->backend, present_stage(self)->timestep, stride, error));
        observe(self);
        MD_TRY(record(self, error));
        steps -= stride;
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

    md_h5md_header header = {
        settings,        &setup->system,       setup->potential.text, self->backend->hardware,
        setup->freedoms, !isnan(setup->volume)};
    MD_TRY(md_recorder_create(&header, self->backend, self->options.overwrite, &self->backup_path,
                              &self->recorder, error));
    warn_of_tilted_cell(self);
    self->atoms = setup->system.count;
    if (!settings->output.structure)
        md_system_destroy(&setup->system);
    observe(self);
    self->drift = md_drift_begin(&self->now, self->atoms);
    return record(self, error);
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
    return (md_report){
        .backend = md_backend_names[backend->kind],
        .precision = md_precision_names[backend->precision],
        .hardware = backend->hardware,
        .kernel =
            backend->kind == MD_BACKEND_CUDA ? md_kernel_names[settings->engine.kernel] : NULL,
        .stage = present_stage(self)->name,
        .output_path = settings->output.file,
        .backup_path = self->backup_path,
        .atoms = self->atoms,
        .step = self->now.step,
        .total_steps = self->setup.total_steps,
        .frames = self->frames,
        .time = self->now.time,
        .temperature = self->now.temperature,
        .kinetic_energy = self->now.kinetic_energy,
        .potential_energy = self->now.potential_energy,
        .energy_change = self->now.conserved_energy / self->atoms - self->drift.start,
        .energy_drift = md_drift_slope(&self->drift),
        .list_builds = backend->list_builds,
        .device_allocations = backend->device_allocations,
        .device_bytes = backend->device_bytes,
        .many_steps = backend->many_steps,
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
    md_backend_destroy(simulation->backend);
    md_setup_destroy(&simulation->setup);
    free(simulation->backup_path);
    free(simulation);
}
