/* One stage under way: it starts the backend's integrator, samples the measurements, and knows when
 * it is over. A quasi-static stage has many strain increments, and any other stage has one. */
#ifndef MD_STAGE_RUN_H
#define MD_STAGE_RUN_H

#include "measure/measure.h"
#include "stage/fast_atoms.h"
#include "stage/stage_setup.h"

/* Checkpoints store the members that stage/fields.c names. */
typedef struct {
    /* Carried from stage to stage. */
    bool has_setup;        /* the backend's integrator or groups are not those of NVE */
    int removed_rotations; /* rotations that are at zero */
    double energy_offset;  /* the conserved energy less the kinetic, potential and tallied ones */
    md_thermo now;
    double volume_per_size; /* this and `left_out` are the setup's. 0 if a checkpoint has none */
    bool left_out[3];
    int64_t earlier_extra_steps; /* of the stages before this one */

    int64_t first_step, increment_index, increment_first_step;
    int64_t extra_steps; /* taken beyond the whole full timesteps that an adaptive stage has run */
    double first_time, constrained_kinetic;
    bool converged;     /* in this increment */
    bool stop_early;    /* a measurement has asked to end the stage */
    int stability;      /* the md_stability of a minimisation that has stayed flat */
    int64_t buckled_in; /* the first increment in which the minimiser left a saddle, or MD_UNSET */
} md_stage_progress;

/* The whole full timesteps that the stage has run. `step` is the one that `at` is up to date with.
 */
static inline int64_t md_stage_elapsed(const md_stage_progress *at, int64_t step) {
    return step - at->first_step - at->extra_steps;
}

typedef struct {
    /* Set once, by the owner. */
    md_setup *setup;
    md_backend *backend;
    md_results *results;
    const md_options *options;

    const md_stage *stage;
    md_stage_progress at;
    md_stage_setup stage_setup;
    md_measure_context context;
    md_measurements measurements;

    /* A recent state within the increment, to go back to if the run blows up. */
    md_backend_state rollback;
    double rollback_expires; /* on the clock */
    bool blew_up;
    md_fast_atom_watch fast_atoms;
} md_stage_run;

/* Refuses a stage that could not run on the structure as it starts. */
md_status md_stage_check(md_setup *setup, const md_stage *stage, const md_options *options,
                         md_error *error);

/* Before the first stage. */
void md_stage_run_prepare(md_stage_run *run);

md_status md_stage_run_begin(md_stage_run *run, const md_stage *stage, md_error *error);

/* Call this in place of md_stage_run_begin, once a checkpoint has filled in `at`, the stage setup,
 * the measurements and the rollback state. The stage may have been lengthened since. */
md_status md_stage_run_resume(md_stage_run *run, const md_stage *stage, md_error *error);

/* The first saves the backend's present state for a rollback, and the second puts it back. */
md_status md_stage_run_save(md_stage_run *run, md_error *error);
md_status md_stage_run_roll_back(md_stage_run *run, md_error *error);

/* Refuses where md_stage_run_load cannot be used. */
md_status md_stage_run_check_loadable(const md_stage_run *run, md_error *error);

/* Gives the backend the setup's system. The change in energy does not count as energy drift. */
md_status md_stage_run_load(md_stage_run *run, md_error *error);

/* Takes up to `steps`, as far as the next thing that the stage must do, and updates `now`. */
md_status md_stage_run_advance(md_stage_run *run, int64_t steps, md_error *error);

bool md_stage_run_is_over(const md_stage_run *run);

/* The most steps that the stage may still take. An adaptive stage counts them at its full timestep.
 */
int64_t md_stage_run_steps_left(const md_stage_run *run);

/* The steps of the whole run, if the rest go as those so far did. `total_steps` counts the rest at
 * their full timesteps. */
int64_t md_stage_run_project_steps(const md_stage_run *run, int64_t total_steps);

/* Once it is over: takes the last samples, and adds its results. Until then, it could go on. */
md_status md_stage_run_finish(md_stage_run *run, md_error *error);

void md_stage_run_destroy(md_stage_run *run);

#endif
