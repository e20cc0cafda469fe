/* The processes that mpirun has started. The build takes ranks_mpi.c or ranks_alone.c. */
#ifndef MD_CLI_RANKS_H
#define MD_CLI_RANKS_H

#include "mdrun.h"

/* Returns false if there are several processes, and this build has no MPI to join them. */
bool ranks_begin(md_placement *place);

/* Gives every process the largest of each value. */
void ranks_take_largest(int *values, int count);

void ranks_end(void);

#endif
