/* All that a run needs in order to resume, and its file. docs/checkpoints.md describes the formats.
 *
 * A member of these structs is stored only if a table of stored fields names it. */
#ifndef MD_CHECKPOINT_CHECKPOINT_H
#define MD_CHECKPOINT_CHECKPOINT_H

#include "formats/h5md_header.h"
#include "output/energy_drift.h"
#include "stage/run.h"

typedef struct {
    int64_t stages_begun;
    int64_t total_steps; /* at most: a stage may stop early */
    double first_dof;
    md_matrix first_cell;      /* zeros in an older checkpoint */
    uint32_t history_checksum; /* in the last row of the output's history */
    md_energy_drift energy_drift;
    md_h5md_rows rows;
    md_h5md_rows closing_rows; /* the rows written only because the run ended */
} md_run_progress;

typedef struct {
    char *config;
    md_input_checksums inputs;
    md_run_progress run;
    md_stage_progress stage;
    md_system system;
    md_stage_setup stage_setup;
    md_backend_state state;
    md_measurements measurements;
    md_results results;

    /* What MD_GROUP_FREE and MD_GROUP_CONSTRAINED were when the file was written, since they move
     * with MD_MAX_BATHS. Writing sets these, and reading renumbers the groups by them. */
    int free_group, constrained_group;
} md_checkpoint;

/* Replaces the file atomically, or leaves it as it was. No other thread of this simulation may be
 * using HDF5. */
md_status md_checkpoint_write(const char *path, md_checkpoint *checkpoint, md_error *error);

/* Reads any format. Destroy the checkpoint after a failure too. */
md_status md_checkpoint_read(const char *path, md_checkpoint *checkpoint, md_error *error);
void md_checkpoint_destroy(md_checkpoint *checkpoint);

#endif
