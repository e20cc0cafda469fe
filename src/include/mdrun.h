/* md-run: molecular dynamics of graphene and related materials.
 *
 * Units are angstrom, fs, eV, amu, K and GPa. The library never exits, prints or installs a signal
 * handler: a call that fails returns a status and says why in an md_error. Simulations share
 * nothing, so several can live in one process, each used by one thread at a time. */
#ifndef MDRUN_H
#define MDRUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values double as the exit statuses of the programs. */
typedef enum { MD_OK = 0, MD_FAILED = 1, MD_BAD_INPUT = 2, MD_STOPPED = 3 } md_status;

typedef struct {
    char message[2048];
} md_error;

typedef struct md_report md_report;

/* A structure, in place of structure.lattice or structure.file. Vectors are [atom][3]. */
typedef struct {
    int64_t count;
    const int *numbers; /* atomic */
    const double *positions;
    const double *velocities; /* NULL is at rest */
    const double *masses;     /* NULL takes the standard ones */
    const bool *fixed;        /* may be NULL */
    double cell[3][3];        /* rows a, b, c; that of an open axis may be zero */
    bool periodic[3];
} md_atoms;

enum { MD_ANY_DEVICE = -1 }; /* the first CUDA device that can be used */

/* Initialise this struct to zeros. Only the callbacks and their context need outlive
 * md_simulation_create. */
typedef struct {
    const char *config_path;
    const char *config_text; /* if not NULL, read in place of that file, which need not be given */
    const md_atoms *atoms;   /* may be NULL */
    const char *const *overrides; /* "key=value" in libconfig syntax, applied in order */
    int override_count;
    const char *output_path; /* replaces output.file; NULL keeps it */
    bool no_output;          /* write no file at all */
    bool overwrite;          /* replace an existing output, with no backup */
    bool resume;             /* go on from <output>.ckpt, if there is one */
    int threads;             /* the most CPU threads; 0 lets OpenMP choose */
    int device;              /* CUDA device number, or MD_ANY_DEVICE */
    int job;                 /* which of the config's replicas and sweep values; see md_campaign */
    int sharing;             /* simulations that are to run side by side on the GPU; 0 is 1 */

    /* Each may be NULL. The last two are called at least about once a second while steps are taken.
     */
    void (*warn)(const char *message, void *context);
    void (*progress)(const md_report *report, void *context);
    bool (*should_stop)(void *context); /* true makes the call under way return MD_STOPPED */
    void *context;
} md_options;

/* One thing that a stage measured. The output has it as /results/<stage>/<name>. */
typedef struct {
    const char *stage, *name;
    const char *unit; /* "" for a pure number */
    int rank;         /* 0 for a single number, or 1 or 2 */
    size_t shape[2];
    const double *values;
    const char *text; /* if not NULL, in place of the values and unit */
    bool headline;    /* short enough, and worth printing */
} md_result;

/* Where a simulation stands. The strings live as long as the simulation. */
struct md_report {
    const char *backend, *precision, *hardware;
    const char *kernel; /* NULL unless the backend is cuda */
    const char *stage;
    const char *output_path;
    const char *backup_path; /* where an earlier output went, or NULL */
    bool was_complete;       /* it was resumed, with nothing left to do */
    int64_t atoms, step, frames;
    /* It falls when a stage converges, or stops after fracture. With an adaptive timestep it is an
     * estimate, such that step / total_steps is the part of the run that is done. */
    int64_t total_steps;
    double time;
    double temperature;
    double kinetic_energy, potential_energy;
    double energy_change; /* of the conserved energy since step 0, eV/atom */
    double energy_drift;  /* its fitted slope in eV/atom/ns; NaN before three samples */
    int64_t list_builds;
    int64_t device_allocations;
    size_t device_bytes;
    bool many_steps;          /* one GPU launch runs many steps */
    const md_result *results; /* of the stages that are over; valid until the next advance */
    size_t result_count;
};

typedef struct md_simulation md_simulation;

/* Reads and checks all input, and only then opens the output and records step 0, or resumes. */
md_status md_simulation_create(const md_options *options, md_simulation **simulation,
                               md_error *error);

/* The same, with a layer id for each of the options' atoms. NULL finds the ids from the bonds. */
md_status md_simulation_create_layered(const md_options *options, const int *layers,
                                       md_simulation **simulation, md_error *error);

/* Runs up to `steps` more steps, across stage boundaries, and records what falls due. The results
 * are identical however a run is divided into calls. After a failure, or a stop amid phonons or
 * elastic constants, only report, close and destroy are valid. */
md_status md_simulation_advance(md_simulation *simulation, int64_t steps, md_error *error);

md_report md_simulation_report(const md_simulation *simulation);

/* Returns the number of layers. Unless `ids` is NULL, it gets the layer id of each atom, in input
 * order. The ids never change in a run. For atoms given as md_atoms with no ids, each bonded
 * cluster is a layer. */
int64_t md_simulation_layers(const md_simulation *simulation, int *ids);

/* Returns lines of text that say what the builders chose, such as the angle of a twisted cell or
 * the strain of an added part. The text may be empty, and lives as long as the simulation. */
const char *md_simulation_notes(const md_simulation *simulation);

/* The caller points each array at room for the atoms, in input order, or leaves it NULL. */
typedef struct {
    int *numbers;
    double *masses;
    double *positions, *velocities, *forces; /* [atom][3] */
    double cell[3][3];
    bool periodic[3];
    double potential_energy;
    double virial[3][3]; /* -dE/d(strain), in eV */
} md_state;

/* The forces include those of an indenter, and the driving force of HNEMD. */
md_status md_simulation_get(md_simulation *simulation, md_state *state, md_error *error);

/* Gets each atom's potential energy, and its virial as [atom][3][3], both in eV. Either array may
 * be NULL. For the others, the config's output.fields must name "energy" or "virial". */
md_status md_simulation_get_sites(md_simulation *simulation, double *energies, double *virials,
                                  md_error *error);

/* Replaces what is not NULL, and evaluates the forces there. The cell is nine numbers, and does not
 * carry the atoms along. A stage that moves the cell, indents or minimises takes this only before
 * its first step. For forces alone, create a simulation with no_output and a stage of 0 steps.
 *
 * A fixed or moved atom takes its new position, but keeps its velocity. What is set at step 0
 * replaces the first frame and thermo row. */
md_status md_simulation_set(md_simulation *simulation, const double *cell, const double *positions,
                            const double *velocities, md_error *error);

/* Writes a checkpoint if steps are left, closes the output, and reports any failure to write. */
md_status md_simulation_close(md_simulation *simulation, md_error *error);

/* Without md_simulation_close, the output can be resumed only from its last checkpoint. */
void md_simulation_destroy(md_simulation *simulation);

/* ---- Replicas and sweeps ----
 * A config stands for one job for each replica of each value of its sweep. Job j is replica j
 * modulo `replicas` of value j / replicas, and if j > 0 writes <stem>.j.h5md. */

typedef struct md_campaign md_campaign;

typedef struct {
    int replicas, values, jobs; /* no values without a sweep */
    const char *output_path;    /* of the first job; NULL for a plain single run */

    /* Set by md_campaign_pool. `pooled` has the averages over the replicas of the first value.
     * `sweep` has the sweep's "key" and "values", and then a series over the values for each
     * number. A sweep that is a list of several has those of each axis before the series, as
     * "axis_1_key", "axis_1_values" and so on. */
    const md_result *pooled, *sweep;
    size_t pooled_count, sweep_count;
} md_campaign_report;

/* One of `size` processes that share the jobs and a file system. A lone process has both ranks 0
 * and both sizes 1. */
typedef struct {
    int rank, size;
    int node_rank, node_size; /* among those on its machine */
    bool every_device;        /* spread over the machine's GPUs, in place of the options' device */
} md_placement;

/* An event of one job. One of the three pointers is set. */
typedef struct {
    int job;
    const md_report *report;
    const char *warning, *failure;
    bool finished;
} md_job_news;

/* The watcher is called with the options' context from any thread, but never from two at once. The
 * same holds for should_stop. */
typedef void md_job_watcher(const md_job_news *news, void *context);

/* Checks every value of a sweep, and touches no output. What the options point to must outlive the
 * campaign. */
md_status md_campaign_create(const md_options *options, md_campaign **campaign, md_error *error);

/* The same, with a layer id for each of the options' atoms. The ids must outlive the campaign. */
md_status md_campaign_create_layered(const md_options *options, const int *layers,
                                     md_campaign **campaign, md_error *error);

md_campaign_report md_campaign_describe(const md_campaign *campaign);

/* What a config will take. Sizes are estimates, in bytes. */
typedef struct {
    char *config;        /* the first job's, with every default filled in. Release it with free() */
    const char *backend; /* as "auto" would choose it here */
    int64_t resumed_at;  /* the first job's step, or -1 */
    int64_t atoms, steps;            /* the most of any job */
    double host_bytes, device_bytes; /* likewise */
    double disk_bytes;               /* of all jobs, if no stage stops early */
} md_needs;

/* Checks all input, and runs and writes nothing. */
md_status md_check(const md_options *options, md_needs *needs, md_error *error);

/* Unless the options say `resume`, backs up the old files of this process's jobs, or with
 * `overwrite` removes them. Rank 0 does the same for any further jobs that the earlier run had.
 * Several processes should each call this, and wait for the others, before md_campaign_run. */
md_status md_campaign_clear(md_campaign *campaign, const md_placement *place, md_error *error);

/* For a campaign with an output_path. Calls md_campaign_clear unless the caller has, runs this
 * process's jobs side by side, and sets their entries of statuses[jobs]. A job that fails stops no
 * other, and is no failure of this call. */
md_status md_campaign_run(const md_campaign *campaign, const md_placement *place,
                          md_job_watcher *watch, int *statuses, md_error *error);

/* Call this once, in one process, after all jobs. It averages over the replicas that succeeded, and
 * stores the averages in the first job's file. */
md_status md_campaign_pool(md_campaign *campaign, const int *statuses, md_error *error);

void md_campaign_destroy(md_campaign *campaign);

const char *md_version(void);

#ifdef __cplusplus
}
#endif
#endif
