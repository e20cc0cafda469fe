/* A backend holds the atoms and moves them by velocity Verlet: kick, drift, force, kick.
 *
 * Between calls it stands on a whole step, with that step's positions, velocities and forces.
 * Dividing a run into calls in any way gives the same bits. */
#ifndef MD_BACKEND_BACKEND_H
#define MD_BACKEND_BACKEND_H

#include "model/frame.h"
#include "model/settings.h"
#include "model/tersoff.h"
#include "neighbors/pairs.h"

typedef struct {
    const md_system *system;     /* copied */
    const md_tersoff *potential; /* must outlive the backend */
    md_engine_settings engine;
    unsigned fields; /* the set of MD_FIELD_BIT that fetch may be asked for */
} md_backend_input;

typedef struct md_backend md_backend;

typedef struct {
    md_status (*advance)(md_backend *backend, double timestep, int64_t steps, md_error *error);
    md_status (*fetch)(md_backend *backend, md_frame *frame, md_error *error);
    md_status (*list_pairs)(md_backend *backend, md_pairs *pairs, md_error *error);
    void (*destroy)(md_backend *backend);

    /* Optional: prepares a frame for fast transfers, and undoes that before the frame is freed. */
    md_status (*pin)(md_backend *backend, const md_frame *frame, md_error *error);
    void (*unpin)(md_backend *backend, const md_frame *frame);
} md_backend_ops;

/* The first member of each backend's own struct. */
struct md_backend {
    const md_backend_ops *ops;
    int kind, precision; /* MD_BACKEND_* and MD_PRECISION_*, as resolved */
    char hardware[300];
    int64_t step;
    md_totals totals; /* of that step */

    int64_t list_builds, device_allocations;
    size_t device_bytes;
    bool many_steps;
};

/* Chooses the backend and evaluates step 0. Destroy it after a failure too. */
md_status md_backend_create(const md_backend_input *input, md_backend **backend, md_error *error);

md_status md_backend_advance(md_backend *backend, double timestep, int64_t steps, md_error *error);
void md_backend_destroy(md_backend *backend);

/* For backends: the failures that all of them report alike. Both return MD_FAILED. */
md_status md_backend_blew_up(int64_t step, md_error *error);
md_status md_backend_overcrowded(int64_t step, md_error *error);

#endif
