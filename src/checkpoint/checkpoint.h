/* All that a run needs to go on, and its file. docs/checkpoints.md describes the format.
 *
 * The structs below, and those within them, are stored as they lie in memory. To change one, raise
 * MD_CHECKPOINT_FILE_VERSION and convert the old record: the files in data/format-1 must still
 * resume. */
#ifndef MD_CHECKPOINT_CHECKPOINT_H
#define MD_CHECKPOINT_CHECKPOINT_H

#include "formats/h5md_header.h"
#include "output/energy_drift.h"
#include "stage/run.h"

typedef struct {
    int64_t stages_begun;
    int64_t total_steps; /* at most: a stage may stop early */
    double first_dof;
    md_energy_drift energy_drift;
    md_h5md_rows rows;
    md_h5md_rows closing_rows; /* those of them that only the run's end called for */
} md_run_progress;

typedef struct {
    char *config;
    md_input_checksums inputs;
    md_run_progress run;
    md_stage_progress stage;
    md_system system;
    md_stage_setup stage_setup;
    md_backend_state state;
    md_measurements measurements; /* with no kinds, once read */
    size_t state_bytes[MD_MAX_MEASUREMENTS];
    md_results results;
} md_checkpoint;

/* Replaces the file at one stroke, or leaves it. */
md_status md_checkpoint_write(const char *path, md_checkpoint *checkpoint, md_error *error);

/* Destroy the checkpoint after a failure too. */
md_status md_checkpoint_read(const char *path, md_checkpoint *checkpoint, md_error *error);
void md_checkpoint_destroy(md_checkpoint *checkpoint);

#endif
