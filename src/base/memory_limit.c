#include "base/memory_limit.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const double SURELY_THERE = 1e8; /* bytes */

/* Whether the file has a line that starts with `lead`, which is then left in `line`. */
static bool find_line(const char *path, const char *lead, char line[PATH_MAX]) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, PATH_MAX, file))
        found = strncmp(line, lead, strlen(lead)) == 0;
    if (file)
        (void)fclose(file);
    return found;
}

/* Returns the lowest memory limit of this process's control group and the groups above it. */
static double control_group_limit(void) {
    char group[PATH_MAX], path[PATH_MAX + 32], line[PATH_MAX];
    double least = INFINITY;
    if (!find_line("/proc/self/cgroup", "0::", group))
        return least;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + strlen("0::"));
        if (find_line(path, "", line) && strtod(line, NULL) > 0)
            least = fmin(least, strtod(line, NULL));
    }
    return least;
}

md_status md_memory_check(int64_t atoms, double bytes, md_error *error) {
    if (bytes < SURELY_THERE)
        return MD_OK;
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double limit = fmin(fmin(machine, (double)space.rlim_cur), control_group_limit());
    if (bytes <= limit)
        return MD_OK;
    return MD_REFUSE(error,
                     "%.0f atoms need %.3g GB of host memory or more, which is over this "
                     "process's limit of %.3g GB",
                     (double)atoms, 1e-9 * bytes, 1e-9 * limit);
}
