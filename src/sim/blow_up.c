/* The report of a blow-up. Steps are reproducible bit for bit, so the run returns to its rollback
 * state, and goes forward again to the last valid step. */
#include "sim/simulation.h"

#include "base/memory.h"
#include "base/units.h"
#include "model/elements.h"
#include "output/final_structure.h"

#include <inttypes.h>

static const double CLOSE = 1; /* angstrom: shorter than any bond */

static md_status replay_to(md_stage_run *run, int64_t step, md_error *error) {
    MD_TRY(md_stage_run_roll_back(run, error));
    return md_backend_advance(run->backend, step - run->backend->step, error);
}

/* A value that is not finite may have been noticed late. */
static md_status replay_to_last_good(md_stage_run *run, int64_t *blown_at, md_error *error) {
    for (;;) {
        run->backend->blown_at = 0;
        md_status status = replay_to(run, *blown_at - 1, error);
        if (status == MD_OK || run->backend->blown_at <= run->rollback.step)
            return status;
        *blown_at = run->backend->blown_at;
    }
}

typedef struct {
    int atom, nearest;
    double move, distance; /* its move in the next step, and its distance to the nearest atom */
    bool across_boundary;
} fastest_atom;

static fastest_atom find_fastest_atom(const md_system *system, const double *force,
                                      double timestep) {
    fastest_atom found = {.distance = INFINITY};
    for (int i = 0; i < system->count; i++) {
        double move[3], push = timestep / 2 * MD_ACCELERATION_UNIT / system->mass[i];
        for (int c = 0; c < 3; c++)
            move[c] = timestep * (system->velocity[c][i] + push * *force++);
        if (md_norm(move) > found.move)
            found = (fastest_atom){i, i, md_norm(move), INFINITY, false};
    }
    md_axes axes = md_cell_axes(&system->cell);
    for (int j = 0; j < system->count; j++) {
        double d[3];
        for (int c = 0; c < 3; c++)
            d[c] = system->position[c][j] - system->position[c][found.atom];
        double direct = md_norm(d);
        md_cell_nearest_image(&system->cell, &axes, d);
        if (j != found.atom && md_norm(d) < found.distance) {
            found.nearest = j;
            found.distance = md_norm(d);
            found.across_boundary = found.distance < direct;
        }
    }
    return found;
}

/* Atoms that are too close as a stage begins come from the input. Later on, too long a timestep has
 * driven them together. */
static void explain(const md_stage_run *run, fastest_atom fastest, int64_t step, md_error *why) {
    const md_system *system = &run->setup->system;
    md_error cause;
    const char *fault = run->setup->likely_fault;
    if (fastest.distance < CLOSE && run->backend->step == run->at.first_step &&
        !(fault && fastest.across_boundary))
        md_error_set(&cause, "atom %d, only %.2g angstrom from it: minimise first", fastest.nearest,
                     fastest.distance);
    else if (fault)
        md_error_set(&cause, "%s", fault);
    else
        md_error_set(&cause, "the timestep of %g fs: try a shorter one",
                     run->backend->integrator.timestep);
    md_error_set(why,
                 "the run blew up at step %" PRId64 ", as atom %d (%s) was to move %.3g angstrom. "
                 "The likely cause is %s",
                 step, fastest.atom,
                 md_element_symbol(system->elements.number[system->species[fastest.atom]]),
                 fastest.move, cause.message);
}

static md_status examine(md_stage_run *run, int64_t step, md_error *why, md_error *error) {
    md_system *system = &run->setup->system;
    md_frame frame;
    md_status status = md_frame_create(&frame, system->count,
                                       md_final_structure_fields(1U << MD_COLUMN_FORCE), error);
    if (status == MD_OK)
        status = md_backend_fetch(run->backend, &frame, error);
    if (status == MD_OK) {
        md_system_take_frame(system, &frame);
        explain(run,
                find_fastest_atom(system, frame.field[MD_FIELD_FORCE],
                                  run->backend->integrator.timestep),
                step, why);
    }
    md_frame_destroy(&frame);
    return status;
}

/* The checkpoint is of the step that the measurements have reached. */
static md_status save(md_simulation *self, char **path, md_error *why, md_error *error) {
    md_stage_run *run = &self->run;
    int64_t blown_at = self->backend->blown_at;
    if (self->output_thread) {
        MD_TRY(replay_to(run, run->at.now.step, error));
        MD_TRY(md_record_checkpoint(self, error));
    }
    MD_TRY(replay_to_last_good(run, &blown_at, error));
    MD_TRY(examine(run, blown_at, why, error));
    if (!self->output_thread)
        return MD_REFUSE(error, "there is no output");
    const char *output = self->setup.settings.output.file;
    MD_TRY(md_string_set(path, error, "%.*s" MD_LAST_GOOD_SUFFIX, md_path_stem_length(output),
                         output));
    return md_final_structure_write(&self->setup, self->backend, *path, 1U << MD_COLUMN_FORCE,
                                    self->options.overwrite, error);
}

void md_blow_up_report(md_simulation *self, md_error *error) {
    md_error why = *error, failure;
    char *path = NULL;
    if (save(self, &path, &why, &failure) == MD_OK)
        md_error_set(error, "%s. The last good step is in %s", why.message, path);
    else
        md_error_set(error, "%s. The last good step could not be saved: %s", why.message,
                     failure.message);
    free(path);
}
