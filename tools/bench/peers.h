/* The same cases as input for other codes, with the same atoms and velocities, and their times. */
#ifndef MD_BENCH_PEERS_H
#define MD_BENCH_PEERS_H

#include "forces/interlayer.h"
#include "forces/tersoff/parameters.h"
#include "measure.h"

typedef struct {
    const bench_case *c;
    md_system system;
    md_tersoff potential; /* if the case has Tersoff */
    md_interlayer ilp;    /* if it has ILP */
    int64_t steps;        /* to time, after a tenth as many to warm up */
} peer_input;

typedef struct {
    const char *name;
    char *arguments[4]; /* after the program */
    int most_elements;
    int stages; /* a bit for each bench_stage that it is run on */
    int forces; /* and for each bench_force */
    double
        usual_rate; /* atom-steps/s with Tersoff, and steps/s, to choose a run of a few seconds */
    double usual_steps;

    /* Both work in the working directory. The peer's output is in <name>.log. `read` sets the
     * result's seconds, and its energy at the end. */
    md_status (*write)(const peer_input *input, md_error *error);
    md_status (*read)(bench_result *result, md_error *error);
} peer;

extern const peer peer_gpumd, peer_lammps;

/* Writes the input and, unless `program` is NULL, runs it and holds its energy to `ours`.
 * Leaves result->steps at 0 if nothing was run. */
md_status peer_run(const peer *p, const bench_case *c, char *program, const bench_result *ours,
                   bench_result *result, md_error *error);

/* The numbers after `lead` on the last line of the file that starts with it. */
md_status peer_read_numbers(const char *path, const char *lead, double *numbers, int count,
                            md_error *error);

#endif
