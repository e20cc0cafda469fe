#include "cli/launcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Open MPI sets the first, and MVAPICH the last. PMI is that of MPICH, Intel MPI, Cray and
 * srun --mpi=pmi2. */
static const char *const SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                    NULL};

/* PMIx, and PMI over a port, give only the rank. */
static const char *const RANKS[] = {"PMIX_RANK", "PMI_RANK", "PMI_ID", NULL};

static const char *first_set(const char *const *names) {
    while (*names && !getenv(*names))
        names++;
    return *names;
}

/* Returns the name if that variable holds a number over `least`, and otherwise NULL. */
static const char *if_over(const char *name, long long least) {
    const char *value = name ? getenv(name) : NULL;
    return value && strtoll(value, NULL, 10) > least ? name : NULL;
}

static bool has_terminal(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

/* SLURM_NTASKS is no guide, since sbatch and salloc set it for a script that runs once. Only srun
 * sets SLURM_STEP_NUM_TASKS. But a command typed into the shell of salloc or of srun --pty also
 * runs once. The first has a reserved step id. The second has a terminal, which the tasks of a
 * further srun lack, although they inherit SLURM_PTY_PORT. */
static const char *slurm_evidence(void) {
    bool typed = if_over("SLURM_STEP_ID", 0xfffffff0) ||
                 (getenv("SLURM_PTY_PORT") && !if_over("SLURM_PROCID", 0) && has_terminal());
    return typed ? NULL : if_over("SLURM_STEP_NUM_TASKS", 1);
}

/* MPI's own size comes first: under Slurm, mpirun starts its daemons with srun, and its tasks
 * inherit the variables of that step. */
launcher launcher_find(void) {
    const char *size = first_set(SIZES), *rank = first_set(RANKS), *slurm = slurm_evidence();
    if (size)
        return (launcher){if_over(size, 1), if_over(size, 1) != NULL};
    return (launcher){slurm ? slurm : if_over(rank, 0), rank != NULL};
}
