/* ranks.h for a build with MPI. */
#include "cli/ranks.h"

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static bool joined(void) {
    int flag = 0;
    MPI_Initialized(&flag);
    return flag;
}

/* MPI takes a good part of a second to start, so a run without a launcher does not start it. */
bool ranks_begin(md_placement *place) {
    *place = (md_placement){.size = 1, .node_size = 1};
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMI_SIZE") && !getenv("PMIX_RANK"))
        return true;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place->node_rank);
    MPI_Comm_size(node, &place->node_size);
    MPI_Comm_free(&node);
    return true;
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
