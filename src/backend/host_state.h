/* The buffers of a backend that runs on the host, and the operations that only copy them. */
#ifndef MD_BACKEND_HOST_STATE_H
#define MD_BACKEND_HOST_STATE_H

#include "backend/backend.h"
#include "neighbors/list.h"

typedef struct {
    md_backend base;
    md_system system;
    md_list list;            /* for the bonded force */
    md_list pair_list;       /* only if there are pair forces */
    md_list interlayer_list; /* only on the reference backend */
    double *acceleration[3];
    uint8_t *integration_group;
    double *energy;
    double (*virial)[3][3];

    /* [atom] what the interlayer force gives, with no weight; or NULL if there is none. It is
     * current between calls, and on steps with an impulse. */
    double (*interlayer)[MD_ADDED_VALUES];
} md_host_state;

/* Leaves `base` and the lists to the caller. */
md_status md_host_state_create(md_host_state *state, const md_backend_input *input,
                               md_error *error);
void md_host_state_destroy(md_host_state *state);

/* Copies, and leaves the lists to the caller. */
void md_host_state_load(md_host_state *state, const md_system *system,
                        const uint8_t *integration_groups);

/* Adds the interlayer force's virial to atom i's, times `weight`. */
static inline void md_host_state_add_interlayer_virial(md_host_state *state, int i, int weight) {
    for (int k = 0; k < 9; k++)
        state->virial[i][k / 3][k % 3] += weight * state->interlayer[i][MD_ADDED_VIRIAL + k];
}

md_status md_host_state_fetch(md_backend *backend, md_frame *frame, md_error *error);
md_status md_host_state_save(md_backend *backend, const md_backend_state *to, md_error *error);
md_status md_host_state_restore(md_backend *backend, const md_backend_state *from, md_error *error);
md_status md_host_state_list_pairs(md_backend *backend, md_pairs *pairs, md_error *error);

#endif
