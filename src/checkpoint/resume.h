/* What may change between a checkpoint and the run that resumes it. */
#ifndef MD_CHECKPOINT_RESUME_H
#define MD_CHECKPOINT_RESUME_H

#include "checkpoint/checkpoint.h"

typedef struct {
    bool found; /* if not, the rest is zeros */
    md_checkpoint checkpoint;
    bool more_stages;
    bool closed; /* the output was closed cleanly at the checkpoint's step */
} md_resume;

/* Reads the checkpoint of the setup's output, if it has one. Refuses any change to the physics but
 * more steps and stages. Destroy the checkpoint after a failure too. */
md_status md_resume_find(const md_setup *setup, md_resume *resume, md_error *error);

#endif
