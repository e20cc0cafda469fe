/* The results as a table, and as JSON. */
#ifndef MD_BENCH_REPORT_H
#define MD_BENCH_REPORT_H

#include "measure.h"

#include <stdio.h>

typedef struct {
    const bench_case *c;
    bench_result result;
    double times_gpumd, times_lammps; /* NaN if that peer was not run */
} bench_row;

void report_header(void);
void report_row(const bench_row *row);
void report_json(FILE *out, const bench_row *rows, size_t count);

#endif
