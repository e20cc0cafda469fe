#include "cli/stop.h"

#include "base/clock.h"
#include "mdrun.h"

#include <ctype.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int caught;
static double deadline;

double stop_parse_time(const char *text) {
    static const double SECONDS[] = {86400, 3600, 60, 1};
    static const char ENDS[] = "-::";
    double total = 0;
    for (int field = strchr(text, '-') ? 0 : 1; field < 4; field++) {
        char *end = NULL;
        double value = strtod(text, &end);
        if (!isdigit((unsigned char)*text) || *end != ENDS[field])
            return -1;
        total += value * SECONDS[field];
        text = end + 1;
    }
    return total;
}

static void note_signal(int number) {
    caught = number;
}

/* A second signal changes nothing, since launchers often send two. SIGXFSZ is ignored so that a
 * file size limit becomes a failed write, and SIGPIPE so that the run outlives a reader of its log.
 */
void stop_watch(double seconds) {
    deadline = md_clock_seconds() + seconds;
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
}

bool stop_is_wanted(void *unused) {
    (void)unused;
    return caught != 0 || md_clock_seconds() >= deadline;
}

const char *stop_reason(void) {
    return caught == SIGTERM  ? "SIGTERM"
           : caught == SIGINT ? "SIGINT"
           : caught           ? "SIGUSR1"
                              : "--max-time";
}

int stop_exit_status(void) {
    return caught ? 128 + caught : MD_STOPPED;
}
