/* ranks.h for a build without MPI. */
#include "cli/ranks.h"

#include <stdlib.h>
#include <string.h>

bool ranks_begin(md_placement *place) {
    *place = (md_placement){.size = 1, .node_size = 1};
    const char *size =
        getenv("OMPI_COMM_WORLD_SIZE") ? getenv("OMPI_COMM_WORLD_SIZE") : getenv("PMI_SIZE");
    return !size || strcmp(size, "1") == 0;
}

void ranks_take_largest(int *values, int count) {
    (void)values, (void)count;
}

void ranks_end(void) {
}
