/* Reads a structure from md-run's own output. */
#ifndef MD_FORMATS_H5MD_STRUCTURE_H
#define MD_FORMATS_H5MD_STRUCTURE_H

#include "model/system.h"

/* A system from a frame of md-run's output, counted from 0, or from the last if `frame` is
 * negative. Without stored velocities it is at rest. Destroy it after a failure too. */
md_status md_h5md_read_system(const char *path, int64_t frame, md_system *system, md_error *error);

#endif
