/* One stage under way: it starts the backend's protocol, samples the measurements, and knows when
 * it is over. A stage is one leg, or one for each strain if it is quasi-static. */
#ifndef MD_SIM_STAGE_RUN_H
#define MD_SIM_STAGE_RUN_H

#include "measure/measure.h"
#include "sim/plan.h"

typedef struct {
    /* Set once, by the owner. */
    md_setup *setup;
    md_backend *backend;
    md_results *results;
    const md_options *options;

    /* Carried from stage to stage. */
    bool planned;         /* the backend's protocol or roles are not the plain ones */
    int spins;            /* rotations that are at zero */
    double energy_offset; /* what the conserved energy has besides the protocol's books */
    md_thermo now;

    const md_stage *stage;
    md_plan plan;
    int64_t first_step, leg, leg_first_step;
    double first_time, held_kinetic;
    bool leg_over, over;
    md_scene scene;
    md_measurements measurements;
} md_stage_run;

/* Refuses a stage that could not run on the structure as it starts. */
md_status md_stage_check(md_setup *setup, const md_stage *stage, const md_options *options,
                         md_error *error);

/* Whether setup->system is needed after step 0. */
bool md_stages_need_atoms(const md_setup *setup);

/* Before the first stage. */
void md_stage_run_prepare(md_stage_run *run);

md_status md_stage_run_begin(md_stage_run *run, const md_stage *stage, md_error *error);

/* Takes up to `steps`, as far as the next thing that the stage must do, and updates `now`. */
md_status md_stage_run_advance(md_stage_run *run, int64_t steps, md_error *error);

/* The most steps that the stage may still take. */
int64_t md_stage_run_steps_left(const md_stage_run *run);

/* Once it is `over`: adds its results. */
md_status md_stage_run_finish(md_stage_run *run, md_error *error);

void md_stage_run_destroy(md_stage_run *run);

#endif
