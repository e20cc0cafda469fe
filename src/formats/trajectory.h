/* Reads the frames of a trajectory in turn, from H5MD or extended XYZ. */
#ifndef MD_FORMATS_TRAJECTORY_H
#define MD_FORMATS_TRAJECTORY_H

#include "model/frame.h"

typedef struct {
    md_frame frame; /* the fields that the file has; a count of 0 after the last frame */
    int64_t step;   /* -1 if the file does not say */
    double time;    /* from H5MD alone, as is the cell */
    bool single;    /* the per-atom numbers were stored in float32 */
    bool has_energy;
    double potential_energy;
} md_snapshot;

typedef struct md_trajectory md_trajectory;

/* Close it after a failure too. */
md_status md_trajectory_open(const char *path, md_trajectory **trajectory, md_error *error);

/* The snapshot belongs to the trajectory, until the next call. */
md_status md_trajectory_next(md_trajectory *trajectory, const md_snapshot **snapshot,
                             md_error *error);

void md_trajectory_close(md_trajectory *trajectory);

#endif
