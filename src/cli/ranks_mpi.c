/* ranks.h for a build with MPI. */
#include "cli/ranks.h"

#include "cli/launcher.h"

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static bool joined(void) {
    int flag = 0;
    MPI_Initialized(&flag);
    return flag;
}

/* md-run has several threads, of which only the main one calls MPI. Returns whether MPI allows that
 * in every process. */
static bool start_mpi(md_placement *place) {
    int granted = MPI_THREAD_SINGLE;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place->node_rank);
    MPI_Comm_size(node, &place->node_size);
    MPI_Comm_free(&node);
    int lacking = granted < MPI_THREAD_FUNNELED;
    ranks_take_largest(&lacking, 1);
    return !lacking;
}

/* MPI takes a good part of a second to start, so a run without a launcher does not start it. Under
 * the launcher of another MPI, MPI_Init succeeds and gives each process a world of its own. */
md_status ranks_join(md_placement *place, md_error *error) {
    launcher found = launcher_find();
    if (found.offers_mpi && !start_mpi(place))
        return MD_REFUSE(error, "this MPI library does not grant MPI_THREAD_FUNNELED, which md-run "
                                "needs since it has several threads. " RANKS_ADVICE);
    if (!found.evidence || place->size > 1)
        return MD_OK;
    return MD_REFUSE(error,
                     "md-run was started as one of several tasks (%s=%s), but MPI does not connect "
                     "them, so each would repeat every job. Use the mpirun of the MPI that md-run "
                     "was built with, or srun --mpi=pmix or pmi2. " RANKS_ADVICE,
                     found.evidence, getenv(found.evidence));
}

/* A process that arrives early sleeps, since a blocking call would spin and keep a core from the
 * others. */
void ranks_take_largest(int *values, int count) {
    if (!joined())
        return;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(2000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void ranks_end(void) {
    if (joined())
        MPI_Finalize();
}
