/* The names under which checkpoints store the structs of this folder. */
#ifndef MD_STAGE_FIELDS_H
#define MD_STAGE_FIELDS_H

#include "base/stored_field.h"

/* The stage setup's table leaves out its integrator, except for the samples. */
extern const md_stored_field md_stage_progress_fields[], md_stage_setup_fields[];

#endif
