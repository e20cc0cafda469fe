/* Writes what falls due at a step: thermo rows, frames, results, checkpoints and warnings. */
#include "sim/simulation.h"

#include "base/checksum.h"
#include "base/clock.h"
#include "base/memory.h"
#include "model/elements.h"
#include "output/final_structure.h"

#include <inttypes.h>
#include <string.h>

/* With thermo rows off or rare, the energy drift is still checked this often. */
static const int64_t ENERGY_CHECK_EVERY = 10000;

static const double CHECKPOINT_SECONDS = 300;

/* A checkpoint holds every stage, so one before each of many short measurements would cost more
 * than they do. It is left out until the run has gone on for this many times its cost. */
static const double CHECKPOINT_COSTS = 10;

static const double MICROMETRE = 1e4;

static md_error explain_drift(const md_simulation *self) {
    double step = md_potential_abrupt_cutoff(&self->setup.potential);
    const md_interlayer *interlayer = &self->setup.potential.interlayer;
    int hydrogen = md_elements_find(&self->setup.system.elements, MD_HYDROGEN);
    md_error why;
    if (self->setup.likely_fault)
        md_error_set(&why, "The likely cause is %s", self->setup.likely_fault);
    else if (step > 0)
        md_error_set(&why,
                     "With the inner cutoff at %g angstrom, where bonds end, the energy jumps "
                     "whenever a bond breaks or forms. That is expected in fracture",
                     step);
    else if (hydrogen >= 0 && md_interlayer_sees(interlayer, hydrogen))
        md_error_set(&why, "With hydrogen, the interlayer energy jumps whenever a normal gains or "
                           "loses a neighbour, which heats an edge at any timestep");
    else if (self->backend->integrator.impulse_every > 1)
        md_error_set(
            &why,
            "Try a shorter timestep than %g fs, or a lower potential.interlayer.every than %d",
            self->run.stage->timestep, interlayer->every);
    else if (md_stage_adapts(self->run.stage))
        md_error_set(&why, "Try a shorter timestep than %g fs as the adaptive one's upper limit",
                     self->run.stage->timestep);
    else
        md_error_set(&why,
                     "Try a shorter timestep than %g fs, or adaptive = true: edges and vacancies "
                     "need %s breaking bonds less",
                     self->run.stage->timestep,
                     self->setup.settings.potential.bonded == MD_BONDED_tersoff
                         ? "0.25 fs, and"
                         : "0.5 fs, and hydrogen and");
    return why;
}

static void warn_of_drift(md_simulation *self) {
    if (self->warned_of_drift || !md_energy_drift_is_excessive(&self->at.energy_drift))
        return;
    self->warned_of_drift = true;
    md_warn(&self->options,
            "the conserved energy has drifted by %+.2g eV/atom at step %" PRId64 ". %s",
            self->at.energy_drift.change, self->run.at.now.step, explain_drift(self).message);
}

static void warn_of_reach(md_simulation *self, double reach) {
    if (self->warned_of_reach || reach <= MICROMETRE ||
        self->setup.settings.output.precision == MD_STORE_DOUBLE)
        return;
    self->warned_of_reach = true;
    md_warn(&self->options, "coordinates go beyond a micrometre, where single-precision frames "
                            "resolve only 0.001 angstrom: set output.precision = \"double\"");
}

static bool is_regular(const md_simulation *self, int64_t every) {
    return every > 0 && self->backend->step % every == 0;
}

static bool is_last(const md_simulation *self) {
    return self->backend->step == self->at.total_steps;
}

static bool is_due(const md_simulation *self, int64_t every) {
    return is_regular(self, every) || (every > 0 && is_last(self));
}

int64_t md_record_steps_until_due(const md_simulation *self) {
    const md_output_settings *output = &self->setup.settings.output;
    const int64_t every[] = {ENERGY_CHECK_EVERY, output->thermo_every, output->trajectory_every,
                             output->checkpoint_every};
    int64_t steps = INT64_MAX;
    for (int k = 0; k < MD_COUNT_OF(every); k++) {
        int64_t next = every[k] > 0 ? every[k] - self->backend->step % every[k] : steps;
        steps = next < steps ? next : steps;
    }
    return steps;
}

static md_status record_step(md_simulation *self, bool overwrite, md_error *error) {
    const md_output_settings *output = &self->setup.settings.output;
    const md_thermo *now = &self->run.at.now;
    if (now->step > 0 && !md_stage_minimizes(self->run.stage) &&
        (is_due(self, output->thermo_every) || is_due(self, ENERGY_CHECK_EVERY))) {
        md_energy_drift_sample(&self->at.energy_drift, now);
        warn_of_drift(self);
    }
    if (!self->output_thread)
        return MD_OK;
    if (is_due(self, output->thermo_every)) {
        MD_TRY(md_output_thread_add_thermo(self->output_thread, now, error));
        self->at.rows.samples++;
        self->at.closing_rows.samples = !is_regular(self, output->thermo_every);
    }
    if (is_due(self, output->trajectory_every)) {
        MD_TRY(md_output_thread_add_frame(self->output_thread, now->time, error));
        self->at.rows.frames++;
        self->at.closing_rows.frames = !is_regular(self, output->trajectory_every);
    }
    warn_of_reach(self, md_output_thread_largest_coordinate(self->output_thread));
    if (output->structure && is_last(self))
        return md_final_structure_write(&self->setup, self->backend, output->structure,
                                        output->structure_columns, overwrite, error);
    return MD_OK;
}

md_status md_record_step(md_simulation *self, md_error *error) {
    return record_step(self, self->options.overwrite, error);
}

static md_status add_to_history(md_simulation *self, const uint32_t *words, size_t count,
                                md_error *error) {
    self->at.history_checksum =
        md_checksum(self->at.history_checksum, words, count * sizeof *words);
    self->at.rows.history++;
    return md_h5md_write_history(md_output_thread_wait(self->output_thread), self->backend->step,
                                 self->at.history_checksum, error);
}

/* The history begins with what the config does not tell. */
md_status md_record_start(md_simulation *self, md_error *error) {
    const md_input_checksums *inputs = &self->setup.inputs;
    const char *backend = md_backend_names[self->backend->kind];
    const uint32_t words[] = {inputs->structure, inputs->potential ^ inputs->interlayer,
                              inputs->layers, md_checksum(0, backend, strlen(backend)),
                              self->backend->precision == MD_PRECISION_DOUBLE};
    return add_to_history(self, words, MD_COUNT_OF(words), error);
}

/* Before the first step, what was written of step 0 is written again. */
md_status md_record_set(md_simulation *self, uint32_t atoms_checksum, md_error *error) {
    const uint32_t words[] = {atoms_checksum, (uint32_t)self->backend->step};
    MD_TRY(add_to_history(self, words, MD_COUNT_OF(words), error));
    if (self->backend->step > 0)
        return MD_OK;
    MD_TRY(md_output_thread_flush(self->output_thread, false, error));
    MD_TRY(md_h5md_rewind(md_output_thread_wait(self->output_thread), &self->at.first_cell, error));
    self->at.rows.frames = self->at.rows.samples = 0;
    MD_TRY(record_step(self, true, error));
    return is_last(self) ? md_record_checkpoint(self, error)
                         : md_output_thread_flush(self->output_thread, false, error);
}

md_status md_record_results(md_simulation *self, md_error *error) {
    for (; self->output_thread && self->results_written < self->results.count;
         self->results_written++)
        MD_TRY(md_h5md_write_result(md_output_thread_wait(self->output_thread),
                                    &self->results.item[self->results_written], error));
    return MD_OK;
}

/* Elastic constants and phonons can be stopped, but not resumed halfway. So a checkpoint is written
 * before them: at the end of their stage, or of the last one with steps. */
static bool is_about_to_measure(const md_simulation *self) {
    const md_settings *settings = &self->setup.settings;
    const md_stage *stage = self->run.stage, *end = settings->stages + settings->stage_count;
    do
        if (md_measure_elastic.applies(stage) || md_measure_phonons.applies(stage))
            return true;
    while (++stage < end && stage->steps == 0);
    return false;
}

bool md_record_wants_checkpoint(const md_simulation *self) {
    const md_settings *settings = &self->setup.settings;
    int64_t every = settings->output.checkpoint_every;
    double since = md_clock_seconds() - self->checkpointed_at;
    return is_last(self) || is_regular(self, every) ||
           (every == MD_UNSET && since > CHECKPOINT_SECONDS) ||
           (md_stage_run_is_over(&self->run) &&
            since > CHECKPOINT_COSTS * self->checkpoint_seconds && is_about_to_measure(self));
}

/* The output rows that a checkpoint counts reach the disk first. That also leaves the output thread
 * idle, so only one thread is in HDF5. */
md_status md_record_checkpoint(md_simulation *self, md_error *error) {
    md_stage_run *run = &self->run;
    double began = md_clock_seconds();
    MD_TRY(md_output_thread_flush(self->output_thread, true, error));
    MD_TRY(md_stage_run_save(run, error));
    MD_TRY(md_measurements_wait(&run->measurements, error));
    md_checkpoint borrowed = {.inputs = self->setup.inputs,
                              .run = self->at,
                              .stage = run->at,
                              .system = self->given.count > 0 ? self->given : self->setup.system,
                              .stage_setup = run->stage_setup,
                              .state = run->rollback,
                              .measurements = run->measurements,
                              .results = self->results};
    char *path = NULL;
    md_status status = md_string_set(&path, error, "%s" MD_CHECKPOINT_SUFFIX, self->output.path);
    if (status == MD_OK)
        status = md_config_print(&self->setup.settings, &borrowed.config, error);
    if (status == MD_OK)
        status = md_checkpoint_write(path, &borrowed, error);
    free(borrowed.config);
    free(path);
    self->checkpointed_at = md_clock_seconds();
    self->checkpoint_seconds = self->checkpointed_at - began;
    return status;
}

md_status md_record_close(md_simulation *self, bool at_checkpoint, md_error *error) {
    double reach = 0;
    md_status status = md_output_thread_close(
        self->output_thread, at_checkpoint ? self->backend->step : MD_H5MD_OPEN, &reach, error);
    self->output_thread = NULL;
    self->closed = true;
    md_output_release(&self->output);
    warn_of_reach(self, reach);
    return status;
}
