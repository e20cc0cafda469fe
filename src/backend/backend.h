/* A backend holds the atoms, and advances them by the NVE step or the coupled step that
 * integrate/integrator.h describes.
 *
 * Between calls it is at a whole step, with that step's positions, velocities and forces. Dividing
 * a run into calls in any way gives the same bits. */
#ifndef MD_BACKEND_BACKEND_H
#define MD_BACKEND_BACKEND_H

#include "base/stored_field.h"
#include "forces/potential.h"
#include "integrate/state.h"
#include "model/frame.h"
#include "model/settings.h"
#include "neighbors/pairs.h"

typedef struct {
    const md_system *system;       /* copied */
    const md_potential *potential; /* must outlive the backend */
    md_engine_settings engine;
    unsigned fields; /* the set of MD_FIELD_BIT that fetch may be asked for */
} md_backend_input;

/* A backend's complete state, exact to the bit. Its arrays are [3][atom], in input order. */
typedef struct {
    int64_t step;
    md_integrator integrator;
    md_cell reference_cell;
    md_totals totals;
    md_integrator_state integrator_state;
    bool in_reference_cell; /* positions are still to be mapped by the barostat's deformation */
    double *array[MD_STATE_ARRAYS]; /* the array of low bits may be NULL */
} md_backend_state;

typedef struct md_backend md_backend;

typedef struct {
    /* Takes the positions, velocities, cell and integration groups, and builds the lists. */
    md_status (*load)(md_backend *backend, const md_system *system,
                      const uint8_t *integration_groups, md_error *error);
    /* Computes the forces and totals at the present positions, to start a stage. */
    md_status (*evaluate)(md_backend *backend, md_error *error);
    /* With an adaptive timestep, it stops at any step whose longest_timestep is shorter. */
    md_status (*advance)(md_backend *backend, int64_t steps, md_error *error);
    md_status (*fetch)(md_backend *backend, md_frame *frame, md_error *error);
    /* `save` copies out the state arrays. `restore` follows a `load` of the positions and
     * velocities, and takes the other arrays and the integrator. */
    md_status (*save)(md_backend *backend, const md_backend_state *state, md_error *error);
    md_status (*restore)(md_backend *backend, const md_backend_state *state, md_error *error);
    md_status (*list_pairs)(md_backend *backend, md_pairs *pairs, md_error *error);
    void (*destroy)(md_backend *backend);

    /* Optional: for a backend that does not write its samples straight into the integrator's. */
    md_status (*read_samples)(md_backend *backend, md_error *error);

    /* Optional: a download in two parts. keep_samples copies them within the device, which is
     * quick, and puts them in the order [slot][MD_SAMPLE_WIDTH][row]. Another thread may then call
     * read_kept_samples, while the run goes on. */
    md_status (*keep_samples)(md_backend *backend, md_error *error);
    md_status (*read_kept_samples)(const md_backend *backend, float *to, md_error *error);

    /* Optional: see md_backend_pin. A size of 0 unpins. */
    void (*pin)(md_backend *backend, void *memory, size_t bytes);
} md_backend_ops;

/* The first member of each backend's own struct. */
struct md_backend {
    const md_backend_ops *ops;
    int kind, precision; /* MD_BACKEND_* and MD_PRECISION_*, as resolved */
    char hardware[600];  /* with the reason, if "auto" took the CPU */
    bool gpu_unusable;   /* that reason deserves a warning, since the machine has a GPU */
    int atoms;
    md_integrator integrator;
    md_cell reference_cell; /* as the stage began */
    const md_potential *potential;

    /* These follow from the integrator, the reference cell and the potential. */
    md_features features;
    md_external_forces external;

    int64_t step;
    md_totals totals;        /* of that step */
    double longest_timestep; /* that the atoms allow after it, if the timestep is adaptive */
    md_integrator_state integrator_state;
    md_cell cell;

    int64_t blown_at; /* the step that last blew up, or 0 */

    int64_t list_builds, device_allocations;
    size_t device_bytes;
    bool many_steps;
};

/* The MD_BACKEND_* that is named, or that "auto" stands for here unless the GPU proves busy. */
int md_backend_choose(const md_engine_settings *engine);

/* Chooses the backend and evaluates step 0. Destroy it after a failure too. */
md_status md_backend_create(const md_backend_input *input, md_backend **backend, md_error *error);

/* Starts an integrator at the present step. `system`, if not NULL, has new positions, velocities
 * and cell for the same atoms. `integration_groups` then has the atoms' groups, or is NULL to put
 * all in group 0. A system is needed to change an atom's group, and after a stage that deformed the
 * cell. */
md_status md_backend_begin(md_backend *backend, const md_integrator *integrator,
                           const md_system *system, const uint8_t *integration_groups,
                           md_error *error);

md_status md_backend_advance(md_backend *backend, int64_t steps, md_error *error);

/* The same, but it stops once the integrator has run for `full_steps` of its full timestep. */
md_status md_backend_advance_until(md_backend *backend, int64_t steps, int64_t full_steps,
                                   md_error *error);

/* While minimising, the atoms count as at rest, here and in the totals. */
md_status md_backend_fetch(md_backend *backend, md_frame *frame, md_error *error);

/* Overwrites the cell and positions of a system of the same atoms, and unless minimising its
 * velocities. */
md_status md_backend_fetch_system(md_backend *backend, md_system *system, md_error *error);

/* Brings the integrator's samples up to date. */
md_status md_backend_read_samples(md_backend *backend, md_error *error);

/* Prepares host memory for fast transfers. Unpin it before it is freed. It may be NULL. */
static inline void md_backend_pin(md_backend *backend, void *memory, size_t bytes) {
    if (memory && backend->ops->pin)
        backend->ops->pin(backend, memory, bytes);
}

static inline void md_backend_unpin(md_backend *backend, void *memory) {
    md_backend_pin(backend, memory, 0);
}

void md_backend_destroy(md_backend *backend);

/* ---- adaptive.c, for an adaptive timestep ---- */

/* The most steps that may be taken before md_backend_adapt, and within `full_steps` in all. */
int64_t md_backend_steps_at_timestep(const md_backend *backend, int64_t full_steps);

/* Shortens the timestep if longest_timestep demands that, or doubles it if that is due. */
md_status md_backend_adapt(md_backend *backend, md_error *error);

/* ---- state.c ---- */

extern const md_stored_field md_backend_state_fields[]; /* all but the integrator */

/* The state starts as zeros, and is reused. The integrator's samples are brought up to date, but
 * they are not copied. */
md_status md_backend_save(md_backend *backend, md_backend_state *state, md_error *error);

/* A state from a backend of the same kind and precision continues with the same bits. Per-atom
 * energies and virials are unknown until the next step. `system` gives the species. */
md_status md_backend_restore(md_backend *backend, md_backend_state *state, const md_system *system,
                             const uint8_t *integration_groups, md_error *error);

void md_backend_state_destroy(md_backend_state *state);

/* ---- For backends ---- */

/* Takes the settings of a stage, and derives the features and the external forces. */
void md_backend_set_integrator(md_backend *backend, const md_integrator *integrator,
                               const md_cell *reference_cell);

static inline md_step md_backend_step(const md_backend *backend, const md_schedule *schedule) {
    return (md_step){backend->features, &backend->integrator, schedule};
}

static inline bool md_backend_must_shorten(const md_backend *backend) {
    return backend->features.adaptive && backend->longest_timestep < backend->integrator.timestep;
}

/* Every backend reports these failures in the same words. All return MD_FAILED. */
md_status md_backend_blew_up(md_backend *backend, int64_t step, md_error *error);
md_status md_backend_neighbor_overflow(int64_t step, md_error *error);

/* For the atom of lowest id that has no normal, with the number of its normal's neighbours. */
md_status md_backend_undefined_normal(int64_t step, int atom, int neighbors, md_error *error);

/* Call this before building lists. It fails if the cell has stretched or shrunk past the limit. */
md_status md_backend_check_stretch(const md_backend *backend, md_error *error);

/* Returns a minimum stretch, which the cell will stay above for a while. Until it falls below, a
 * pair within the cutoff is within cutoff / (minimum stretch) in the reference cell, so the lists
 * can be built there. */
double md_backend_minimum_stretch(const md_backend *backend);

#endif
