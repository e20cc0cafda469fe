/* The reasons to stop early, with a checkpoint: a signal, and --max-time. */
#ifndef MD_CLI_STOP_H
#define MD_CLI_STOP_H

#include <stdbool.h>

/* Converts [D-]HH:MM:SS to seconds. Returns a negative number for any other text. */
double stop_parse_time(const char *text);

/* Installs the handlers, and starts the clock. */
void stop_watch(double seconds);

bool stop_is_wanted(void *unused);

const char *stop_reason(void);
int stop_exit_status(void);

#endif
