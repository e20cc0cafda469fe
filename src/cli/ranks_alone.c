/* ranks.h for a build without MPI. */
#include "cli/ranks.h"

#include "cli/launcher.h"

#include <stdlib.h>

md_status ranks_join(md_placement *place, md_error *error) {
    (void)place;
    const char *evidence = launcher_find().evidence;
    if (!evidence)
        return MD_OK;
    return MD_REFUSE(error,
                     "this md-run was built without MPI, but was started as one of several tasks "
                     "(%s=%s), which would each repeat every job. " RANKS_ADVICE,
                     evidence, getenv(evidence));
}

void ranks_take_largest(int *values, int count) {
    (void)values, (void)count;
}

void ranks_end(void) {
}
