/* The benchmark cases: periodic sheets with a 1.44 angstrom bond and velocities drawn at 600 K. */
#ifndef MD_BENCH_CASES_H
#define MD_BENCH_CASES_H

#include "model/system.h"

typedef enum { PRISTINE, VACANCIES, MULTI_ELEMENT, FREE_ATOM, BILAYER } bench_sheet;

typedef enum { NVE, NVT, NPT, TENSION, HNEMD } bench_stage;

typedef struct {
    const char *name, *about;
    int64_t cells[2];
    double timestep;
    bench_sheet sheet;
    bench_stage stage;
    bool by_default;
    const char *added_forces; /* further keys of `potential`, or NULL. No peer runs such a case */
    int64_t trajectory_every;
    int64_t least_steps; /* to time, however long they take */
} bench_case;

enum { BENCH_THERMO_EVERY = 1000 };

extern const bench_case bench_cases[]; /* a NULL name ends it */

const char *bench_potential(const bench_case *c);

/* Destroy the system after a failure too. */
md_status bench_build(const bench_case *c, md_system *system, md_error *error);

/* Writes run.cfg into the working directory, and model.xyz if that needs it. */
md_status bench_write_config(const bench_case *c, md_error *error);

#endif
