/* A backend under test, with its system and potential and the frame that it last gave. */
#ifndef MD_TESTS_FIXTURE_H
#define MD_TESTS_FIXTURE_H

#include "backend/backend.h"
#include "support/check.h"

/* The one table of tolerances. data/README.md gives their origin. */
typedef struct {
    double force;          /* eV/angstrom */
    double relative_force; /* of the largest component, or of 5 eV/angstrom */
    double energy, virial; /* eV/atom */
    double position;       /* angstrom; velocities get half of it */
    double chaotic_position;
    double site; /* per-atom energy and virial, and the heat current */
} tolerances;

const tolerances *tolerances_for(int precision);

typedef struct {
    md_system system; /* as it started */
    md_potential potential;
    md_backend *backend;
    md_frame frame;
} fixture;

enum { SKIPPED = 77 }; /* the exit status that CTest reports as a skip */

/* From words such as "cuda dynamic double" or "cpu mixed avx2". Exits with SKIPPED if this machine
 * cannot run that engine. */
md_engine_settings engine_from_words(int count, char *const *words);

/* Runs the tests whose names match the other words, or all if there were none. Returns the number
 * of failures. */
int run_chosen_tests(const char *suite, const struct CMUnitTest *tests, size_t count);
#define RUN_SUITE(tests) run_chosen_tests(#tests, tests, sizeof(tests) / sizeof *(tests))

/* For main(), after all suites. A word that matched no test counts as a failure. */
int exit_status(int failures);

md_engine_settings reference_engine(void);

/* `source` is a built-in name, a parameter file, or a .cfg file with a `potential` group. */
md_potential load_potential(const char *source, const md_system *system);

/* Copies the system, and fetches step 0. `potential` is as for load_potential. */
fixture *fixture_create(const md_system *system, const char *potential,
                        const md_engine_settings *engine);
void fixture_destroy(fixture *r);

/* Each advances and fetches: by NVE steps, or with the present integrator settings. */
void fixture_advance(fixture *r, double timestep, int64_t steps);
void fixture_continue(fixture *r, int64_t steps);

/* A copy of the system with the present positions and velocities. */
md_system fixture_state(const fixture *r);

/* Holds the present forces, energy and virial to those that are given. */
void fixture_assert_forces(const fixture *r, const double *forces, double energy,
                           const double *virial);

/* Holds them to what the reference backend finds at the same positions. */
void fixture_confirm_forces(const fixture *r, const char *potential);

/* Every field and every total. */
void assert_same_bits(const fixture *a, const fixture *b);

static inline double fixture_energy_per_atom(const fixture *r) {
    const md_totals *totals = &r->backend->totals;
    return (totals->potential_energy + md_totals_kinetic_energy(totals)) / r->system.count;
}

#endif
