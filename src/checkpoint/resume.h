/* What may change between a checkpoint and the run that resumes it. */
#ifndef MD_CHECKPOINT_RESUME_H
#define MD_CHECKPOINT_RESUME_H

#include "checkpoint/checkpoint.h"

typedef struct {
    bool found; /* if not, the rest is zeros */
    md_checkpoint checkpoint;
    bool more_stages;
    bool closed;           /* the output was closed cleanly at the checkpoint's step */
    bool can_grow;         /* besides, its history has just the rows that the checkpoint counts */
    bool has_closing_rows; /* a resume that was killed may have dropped them */
} md_resume;

/* Reads the checkpoint of the setup's output, if it has one. Refuses any change to the physics but
 * more steps and stages, and an output that another run wrote. Destroy the checkpoint after a
 * failure too. */
md_status md_resume_find(const md_setup *setup, md_resume *resume, md_error *error);

#endif
