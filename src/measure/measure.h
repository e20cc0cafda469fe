/* Measurements watch a stage, and add to the results at its end. Each kind is a file of its own and
 * a line in the table of measure.c. */
#ifndef MD_MEASURE_MEASURE_H
#define MD_MEASURE_MEASURE_H

#include "backend/backend.h"
#include "model/periodicity.h"
#include "model/results.h"
#include "model/thermo.h"

/* What a measurement can see. A `check` or `request_sums` has only the first part. */
typedef struct {
    const md_settings *settings;
    const md_stage *stage;
    const md_tersoff *potential;
    const md_options *options;         /* for warnings */
    const md_periodicity *periodicity; /* as the stage began */
    int atoms;
    double volume_per_size; /* times md_cell_periodic_size, the volume. NaN if there is none */
    double lattice_sites;   /* of a built sheet before any defects, or NaN */
    md_system *system; /* as the stage began. A measurement that is under way may fetch into it */
    const uint8_t *integration_groups;
    const md_integrator *integrator;
    const md_results *ballistic; /* those of the stage's spectrum.ballistic */

    md_backend *backend;
    const md_thermo *now;
    int64_t elapsed; /* steps of the stage */
    md_results *results;
} md_measure_context;

typedef struct md_measurement md_measurement;
typedef md_status md_measure_hook(md_measurement *self, const md_measure_context *context,
                                  md_error *error);

/* Any function but `applies` may be NULL. */
typedef struct {
    bool (*applies)(const md_stage *stage);
    md_status (*check)(const md_measure_context *context,
                       md_error *error); /* before the run's first step */
    md_status (*request_sums)(const md_measure_context *context, md_integrator *integrator,
                              md_error *error); /* adds to it */
    size_t state_bytes;
    md_measure_hook *begin;
    md_measure_hook *sample; /* when due and at the end; when minimising, after each relaxation */
    md_measure_hook *finish;
} md_measure_kind;

/* All that it remembers is in `state`, which holds no pointer, and in `table`. Checkpoints store
 * both as they are, so a change to either is a change of format. */
struct md_measurement {
    const md_measure_kind *kind;
    void *state; /* starts as zeros */
    md_table table;
    int64_t every;       /* steps between samples; 0 for none but the last */
    int64_t last_sample; /* the steps that had then elapsed */
    bool stop_early;     /* the stage may stop */
};

extern const md_measure_kind md_measure_relaxation, md_measure_averages, md_measure_loading,
    md_measure_indentation, md_measure_cutoff_warning, md_measure_elastic, md_measure_phonons,
    md_measure_hnemd, md_measure_green_kubo, md_measure_nemd, md_measure_spectrum;

enum { MD_MAX_MEASUREMENTS = 16 };

/* Those of one stage. */
typedef struct {
    int count;
    md_measurement item[MD_MAX_MEASUREMENTS];
} md_measurements;

bool md_measurements_wanted(const md_stage *stage);
md_status md_measurements_check(const md_measure_context *context, md_error *error);

md_status md_measurements_request_sums(const md_measure_context *context, md_integrator *integrator,
                                       md_error *error);

/* Only makes their states, for a checkpoint to fill. Destroy them after a failure too. */
md_status md_measurements_create(md_measurements *all, const md_stage *stage, md_error *error);

/* Makes and begins them. */
md_status md_measurements_begin(md_measurements *all, const md_measure_context *context,
                                md_error *error);

/* In steps of the stage. */
int64_t md_measurements_next_due(const md_measurements *all);

/* Samples those that are due, or every one if this is the `last` chance or one has had *enough. */
md_status md_measurements_sample(md_measurements *all, const md_measure_context *context, bool last,
                                 bool *stop_early, md_error *error);
md_status md_measurements_finish(md_measurements *all, const md_measure_context *context,
                                 md_error *error);
void md_measurements_destroy(md_measurements *all);

#endif
