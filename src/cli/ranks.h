/* The processes that mpirun or srun has started. The build takes ranks_mpi.c or ranks_alone.c. */
#ifndef MD_CLI_RANKS_H
#define MD_CLI_RANKS_H

#include "base/error.h"

/* Joins the other processes, if there are any, and then fills in `place`. Refuses if this process
 * is one of several that cannot be joined, since each would repeat every job. Call ranks_end after
 * a refusal too. */
md_status ranks_join(md_placement *place, md_error *error);

/* Gives every joined process the largest of each value. */
void ranks_take_largest(int *values, int count);

void ranks_end(void);

#define RANKS_ADVICE                                                                               \
    "Start one task, or add --independent if each task has its own config and output"

#endif
