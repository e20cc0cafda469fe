/* The buffers of a backend that runs on the host, and the operations that only copy them. */
#ifndef MD_BACKEND_HOST_STATE_H
#define MD_BACKEND_HOST_STATE_H

#include "backend/backend.h"
#include "neighbors/list.h"

typedef struct {
    md_backend base;
    md_system system;
    md_list list;      /* for the bonded force */
    md_list pair_list; /* only if there are pair forces */
    double *acceleration[3];
    uint8_t *integration_group;
    double *energy;
    double (*virial)[3][3];
} md_host_state;

/* Leaves `base` and the lists to the caller. */
md_status md_host_state_create(md_host_state *state, const md_system *system, md_error *error);
void md_host_state_destroy(md_host_state *state);

/* Copies, and leaves the lists to the caller. */
void md_host_state_load(md_host_state *state, const md_system *system,
                        const uint8_t *integration_groups);

md_status md_host_state_fetch(md_backend *backend, md_frame *frame, md_error *error);
md_status md_host_state_save(md_backend *backend, const md_backend_state *to, md_error *error);
md_status md_host_state_restore(md_backend *backend, const md_backend_state *from, md_error *error);
md_status md_host_state_list_pairs(md_backend *backend, md_pairs *pairs, md_error *error);

#endif
