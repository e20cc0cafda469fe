/* What the files that implement an md_simulation share. */
#ifndef MD_SIM_SIMULATION_H
#define MD_SIM_SIMULATION_H

#include "checkpoint/checkpoint.h"
#include "formats/output_path.h"
#include "output/thread.h"
#include "sim/setup.h"

struct md_simulation {
    md_setup setup;
    md_options options;
    md_backend *backend;
    md_stage_run run;
    md_run_progress at;
    md_results results;

    md_output output;
    md_output_thread *output_thread; /* NULL with no output, and once closed */
    pid_t process;                   /* that created it */
    md_system given; /* with an output, the atoms that a script set before the first step */
    char *backup_path;
    size_t results_written;
    bool was_complete, closed;
    bool broken; /* a failure has left it in a state that no checkpoint could describe */
    bool warned_of_drift, warned_of_reach;

    int64_t pace; /* the most steps between two looks at the clock; 0 after a stage has ended */
    double reported_at, checkpointed_at;
    double checkpoint_seconds; /* that the last one took to write */
};

/* In start.c. As md_simulation_create_layered, with the `parsed` config of md_setup_create_job. */
md_status md_simulation_create_job(const md_config *parsed, const md_options *options,
                                   const int *layers, md_simulation **simulation, md_error *error);

/* In simulation.c. Finishes each stage that is over and begins the next, until one has steps to
 * take. */
md_status md_simulation_pass_stages(md_simulation *self, md_error *error);

md_status md_simulation_check_usable(const md_simulation *self, md_error *error);

/* In start.c. Keeps what the rest of the run needs to know of step 0. */
void md_simulation_note_start(md_simulation *self);

/* In access.c. Gives the backend the setup's system, whose atoms a script has set. */
md_status md_simulation_load(md_simulation *self, md_error *error);

/* In record.c. md_record_step writes the rows, frame and structure that are due at this step. */
md_status md_record_step(md_simulation *self, md_error *error);
md_status md_record_start(md_simulation *self, md_error *error);
md_status md_record_set(md_simulation *self, uint32_t atoms_checksum, md_error *error);
md_status md_record_results(md_simulation *self, md_error *error);
md_status md_record_checkpoint(md_simulation *self, md_error *error);
bool md_record_wants_checkpoint(const md_simulation *self);
int64_t md_record_steps_until_due(const md_simulation *self);
md_status md_record_close(md_simulation *self, bool at_checkpoint, md_error *error);

/* In blow_up.c. After a blow-up, saves the last good step, and adds the likely cause to the
 * message. */
void md_blow_up_report(md_simulation *self, md_error *error);

#endif
