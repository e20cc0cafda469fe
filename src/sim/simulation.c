/* The functions of mdrun.h that run the stages on a backend. */
#include "sim/simulation.h"

#include "base/c_locale.h"
#include "base/clock.h"
#include "base/count.h"
#include "base/signals.h"
#include "sim/default_potential.h"

#include <stdlib.h>
#include <unistd.h>

/* Steps are taken in batches that last between these times, unless an output falls due sooner. */
static const double SHORT_SECONDS = 0.2, LONG_SECONDS = 0.8;

md_status md_simulation_pass_stages(md_simulation *self, md_error *error) {
    const md_settings *settings = &self->setup.settings;
    while (self->at.stages_begun == 0 || md_stage_run_is_over(&self->run)) {
        self->pace = 0;
        if (self->at.stages_begun > 0) {
            MD_TRY(md_stage_run_finish(&self->run, error));
            md_default_potential_check_results(&self->setup, self->run.stage, &self->results,
                                               &self->options);
        }
        MD_TRY(md_record_results(self, error));
        if (self->at.stages_begun == settings->stage_count)
            break;
        MD_TRY(md_stage_run_begin(&self->run, &settings->stages[self->at.stages_begun++], error));
    }
    return MD_OK;
}

static md_status take_steps(md_simulation *self, int64_t most, md_error *error) {
    int64_t step = self->backend->step, left = md_stage_run_steps_left(&self->run);
    int64_t pace = self->pace > 0 ? self->pace : 1;
    double began = md_clock_seconds();
    MD_TRY(md_stage_run_advance(&self->run, md_min64(most, pace), error));
    double seconds = md_clock_seconds() - began;
    int64_t taken = self->backend->step - step;
    self->pace = seconds > LONG_SECONDS                     ? taken / 2
                 : seconds < SHORT_SECONDS && taken == pace ? 2 * pace
                                                            : pace;
    self->at.total_steps -= left - taken - md_stage_run_steps_left(&self->run);
    return MD_OK;
}

/* A checkpoint is written before its stage is finished, so that a resume can lengthen the stage. */
static md_status take_batch(md_simulation *self, int64_t most, md_error *error) {
    md_system_destroy(&self->given);
    MD_TRY(take_steps(self, md_min64(most, md_record_steps_until_due(self)), error));
    MD_TRY(md_record_step(self, error));
    if (self->output_thread && md_record_wants_checkpoint(self))
        MD_TRY(md_record_checkpoint(self, error));
    return md_simulation_pass_stages(self, error);
}

static void report_progress(md_simulation *self) {
    if (!self->options.progress ||
        (md_clock_seconds() - self->reported_at < SHORT_SECONDS && self->pace > 0))
        return;
    self->reported_at = md_clock_seconds();
    md_report report = md_simulation_report(self);
    MD_USE_HOST_LOCALE;
    self->options.progress(&report, self->options.context);
}

/* A forked child has neither the output thread nor the GPU, and shares its parent's files. */
static bool is_inherited(const md_simulation *self) {
    return (self->output_thread || (self->backend && self->backend->kind == MD_BACKEND_CUDA)) &&
           self->process != getpid();
}

static md_status check_process(const md_simulation *self, md_error *error) {
    if (is_inherited(self))
        return MD_REFUSE(error, "a simulation with an output or on the GPU cannot be used after a "
                                "fork: create it in the child process");
    return MD_OK;
}

md_status md_simulation_check_usable(const md_simulation *self, md_error *error) {
    MD_TRY(check_process(self, error));
    if (self->broken || self->closed)
        return MD_REFUSE(error, "the simulation %s",
                         self->closed ? "is closed" : "cannot go on after its failure or stop");
    return MD_OK;
}

static md_status advance(md_simulation *self, int64_t steps, md_error *error) {
    while (steps > 0 && self->backend->step < self->at.total_steps) {
        int64_t step = self->backend->step;
        MD_TRY(md_heed_stop(&self->options, error));
        md_status status = take_batch(self, steps, error);
        self->broken = status != MD_OK;
        if (self->run.blew_up)
            md_blow_up_report(self, error);
        MD_TRY(status);
        steps -= self->backend->step - step;
        report_progress(self);
    }
    return MD_OK;
}

/* Between calls the output thread stays out of HDF5, so the host may use it, fork or exit. */
md_status md_simulation_advance(md_simulation *simulation, int64_t steps, md_error *error) {
    MD_USE_C_LOCALE;
    MD_DISCARD_SIGXFSZ;
    MD_TRY(md_simulation_check_usable(simulation, error));
    md_status status = advance(simulation, steps, error);
    md_output_thread_wait(simulation->output_thread);
    /* A measurement that has failed says so again, before its results are used or stored. */
    (void)md_measurements_wait(&simulation->run.measurements, &(md_error){0});
    return status;
}

md_report md_simulation_report(const md_simulation *simulation) {
    const md_simulation *self = simulation;
    const md_backend *backend = self->backend;
    const md_settings *settings = &self->setup.settings;
    const md_thermo *now = &self->run.at.now;
    return (md_report){
        .backend = md_backend_names[backend->kind],
        .precision = md_precision_names[backend->precision],
        .hardware = backend->hardware,
        .kernel =
            backend->kind == MD_BACKEND_CUDA ? md_kernel_names[settings->engine.kernel] : NULL,
        .stage = self->run.stage->name,
        .output_path = self->options.no_output ? NULL : settings->output.file,
        .backup_path = self->backup_path,
        .was_complete = self->was_complete,
        .atoms = self->setup.atoms,
        .step = now->step,
        .total_steps = md_stage_run_project_steps(&self->run, self->at.total_steps),
        .frames = self->at.rows.frames,
        .time = now->time,
        .temperature = now->temperature,
        .kinetic_energy = now->kinetic_energy,
        .potential_energy = now->potential_energy,
        .energy_change = now->conserved_energy / self->setup.atoms - self->at.energy_drift.start,
        .energy_drift = md_energy_drift_slope(&self->at.energy_drift),
        .list_builds = backend->list_builds,
        .device_allocations = backend->device_allocations,
        .device_bytes = backend->device_bytes,
        .many_steps = backend->many_steps,
        .results = self->results.item,
        .result_count = self->results.count,
    };
}

static bool is_complete(const md_simulation *self) {
    return !self->broken && self->backend->step == self->at.total_steps;
}

md_status md_simulation_close(md_simulation *simulation, md_error *error) {
    MD_USE_C_LOCALE;
    MD_DISCARD_SIGXFSZ;
    md_simulation *self = simulation;
    MD_TRY(check_process(self, error));
    md_status status = MD_OK;
    if (self->output_thread && !self->broken && !is_complete(self))
        status = md_record_checkpoint(self, error);
    if (status == MD_OK)
        return md_record_close(self, !self->broken, error);
    md_record_close(self, false, &(md_error){0});
    return status;
}

void md_simulation_destroy(md_simulation *simulation) {
    MD_USE_C_LOCALE;
    MD_DISCARD_SIGXFSZ;
    if (!simulation || is_inherited(simulation))
        return;
    md_record_close(simulation, is_complete(simulation), &(md_error){0});
    md_stage_run_destroy(&simulation->run);
    md_results_destroy(&simulation->results);
    md_backend_destroy(simulation->backend);
    md_setup_destroy(&simulation->setup);
    md_system_destroy(&simulation->given);
    free(simulation->backup_path);
    free(simulation);
}
