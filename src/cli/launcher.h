/* What the environment says of the launcher, such as srun or mpirun, that started this process. */
#ifndef MD_CLI_LAUNCHER_H
#define MD_CLI_LAUNCHER_H

#include <stdbool.h>

typedef struct {
    const char *evidence; /* the variable that shows this to be one of several tasks, or NULL */
    bool offers_mpi;      /* MPI_Init would reach the other tasks, if there are any */
} launcher;

launcher launcher_find(void);

#endif
