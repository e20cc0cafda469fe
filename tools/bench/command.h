/* The command line of md-bench. */
#ifndef MD_BENCH_COMMAND_H
#define MD_BENCH_COMMAND_H

#include "cases.h"

enum { BENCH_MOST_WORDS = 64 };

typedef struct {
    const bench_case *cases[BENCH_MOST_WORDS];
    int case_count;
    char *overrides[BENCH_MOST_WORDS]; /* owned */
    int override_count;
    bool one_precision;
    int threads, device;
    double seconds;
    char *gpumd, *lmp, *models; /* owned, and usable from any folder */
    const char *inputs, *json;
} bench_command;

/* With no case to run, --help has been answered. Destroy the command after a failure too. */
md_status bench_command_parse(bench_command *command, int argc, char **argv, md_error *error);
void bench_command_destroy(bench_command *command);

#endif
