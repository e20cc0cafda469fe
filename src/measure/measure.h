/* A measurement samples a stage, and adds to the results at its end. Each kind has a file of its
 * own and a line in the table of measure.c. */
#ifndef MD_MEASURE_MEASURE_H
#define MD_MEASURE_MEASURE_H

#include "backend/backend.h"
#include "base/stored_field.h"
#include "model/periodicity.h"
#include "model/results.h"
#include "model/thermo.h"
#include "model/volume.h"

/* What a measurement can see. `check` and `request_sums` get only the members before `backend`. */
typedef struct {
    const md_settings *settings;
    const md_stage *stage;
    const md_potential *potential;
    const md_options *options;         /* for warnings */
    const md_periodicity *periodicity; /* as the stage began */
    int atoms;
    double volume_per_size; /* for md_volume_of. NaN if there is no volume */
    const bool *left_out;   /* [3] the axes that the volume leaves out */
    double lattice_sites;   /* of a built sheet before any defects, or NaN */
    md_system *system; /* as the stage began. A measurement that is under way may fetch into it */
    const bool *in_first_fragment; /* as in md_setup */
    const uint8_t *integration_groups;
    const md_integrator *integrator;
    const md_results *ballistic; /* the results in the stage's spectrum.ballistic */

    md_backend *backend;
    const md_thermo *now;
    int64_t elapsed;           /* whole steps of the stage, at its full timestep */
    const int64_t *buckled_in; /* the strain increment that first buckled, or MD_UNSET */
    md_results *results;
} md_measure_context;

typedef struct md_measurement md_measurement;
typedef md_status md_measure_hook(md_measurement *self, const md_measure_context *context,
                                  md_error *error);

/* Any function but `applies` may be NULL. */
typedef struct {
    const char *name; /* in checkpoints, which store each measurement that has `sample` */
    bool (*applies)(const md_stage *stage);
    md_status (*check)(const md_measure_context *context,
                       md_error *error); /* before the run's first step */
    md_status (*request_sums)(const md_measure_context *context, md_integrator *integrator,
                              md_error *error); /* adds global sums to the integrator */
    size_t state_bytes;
    const md_stored_field *fields; /* of the state; NULL if there is none */
    size_t columns;                /* of the table */

    /* Whether the counts and indices that came from a checkpoint agree with each other. The context
     * has only `stage`, `atoms`, `integrator` and `elapsed`. */
    bool (*is_valid)(const md_measurement *self, const md_measure_context *context);
    md_measure_hook *begin;
    md_measure_hook *sample; /* when due and at the end; when minimising, after each relaxation */
    md_measure_hook *finish;

    /* For a measurement that keeps `work`: waits for what `sample` left running, and frees it. */
    md_status (*wait)(void *work, md_error *error);
    void (*release)(void *work);
} md_measure_kind;

/* A measurement remembers nothing but `state` and `table`. Checkpoints store the table's columns
 * and the series of an md_blocks by number, so their order must not change. */
struct md_measurement {
    const md_measure_kind *kind;
    void *state; /* starts as zeros */
    md_table table;
    void *work;          /* not stored. Until md_measurements_wait, it may be adding to the table */
    int64_t every;       /* steps between samples; 0 for none but the last */
    int64_t last_sample; /* the steps of the stage at the last sample */
    bool stop_early;     /* the stage may stop */
};

extern const md_measure_kind md_measure_relaxation, md_measure_averages, md_measure_loading,
    md_measure_indentation, md_measure_cutoff_warning, md_measure_elastic, md_measure_phonons,
    md_measure_hnemd, md_measure_green_kubo, md_measure_nemd, md_measure_spectrum,
    md_measure_layers, md_measure_layers_once, md_measure_defects, md_measure_ripples,
    md_measure_spring, md_measure_friction, md_measure_torsion, md_measure_inflation;

extern const md_measure_kind *const md_measure_kinds[]; /* ends in NULL */
extern const md_stored_field md_measurement_fields[];   /* all but the state */

enum { MD_MAX_MEASUREMENTS = 24 };

/* The measurements of one stage. */
typedef struct {
    int count;
    md_measurement item[MD_MAX_MEASUREMENTS];
} md_measurements;

bool md_measurements_wanted(const md_stage *stage);
md_status md_measurements_check(const md_measure_context *context, md_error *error);

md_status md_measurements_request_sums(const md_measure_context *context, md_integrator *integrator,
                                       md_error *error);

/* Appends a measurement whose state is zeros, and points *added at it. */
md_status md_measurements_add(md_measurements *all, const md_measure_kind *kind,
                              md_measurement **added, md_error *error);

/* Returns NULL if there is none of this kind. */
md_measurement *md_measurements_find(md_measurements *all, const md_measure_kind *kind);

/* Makes the measurements from a checkpoint ready to go on with the context's stage. If one is
 * missing, invalid or not the stage's, this points *wrong at its name. */
md_status md_measurements_resume(md_measurements *all, const md_measure_context *context,
                                 const char **wrong, md_error *error);

/* Makes and begins the measurements of the context's stage. Destroy them after a failure too. */
md_status md_measurements_begin(md_measurements *all, const md_measure_context *context,
                                md_error *error);

/* Returns the step of the stage at which the next sample is due. */
int64_t md_measurements_next_due(const md_measurements *all);

/* Samples the measurements that are due. It samples all of them if this is the `last` chance, or
 * once one of them has set *stop_early. */
md_status md_measurements_sample(md_measurements *all, const md_measure_context *context, bool last,
                                 bool *stop_early, md_error *error);
md_status md_measurements_finish(md_measurements *all, const md_measure_context *context,
                                 md_error *error);

/* Returns once no thread of a measurement is running. */
md_status md_measurements_wait(md_measurements *all, md_error *error);
void md_measurements_destroy(md_measurements *all);

#endif
