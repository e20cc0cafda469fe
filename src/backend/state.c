/* Takes a backend's whole state out, and puts it into the same backend or another. */
#include "backend/backend.h"

#include "base/memory.h"

static bool keeps_first_cell(const md_backend *backend) {
    return backend->kind != MD_BACKEND_REFERENCE;
}

/* Its positions have 44 bits after the point, which a double holds only out to 512 angstrom. */
static bool has_residue(const md_backend *backend) {
    return backend->kind == MD_BACKEND_CUDA && backend->precision == MD_PRECISION_DOUBLE;
}

static void drop_residue(md_backend_state *state) {
    free(state->part[MD_PART_RESIDUE]);
    state->part[MD_PART_RESIDUE] = NULL;
}

md_status md_backend_save(md_backend *backend, md_backend_state *state, md_error *error) {
    for (int p = 0; p < MD_PARTS; p++)
        if (!state->part[p] && (p != MD_PART_RESIDUE || has_residue(backend)))
            MD_TRY(MD_ALLOCATE(state->part[p], 3 * (size_t)backend->atoms, error));
    state->step = backend->step;
    state->protocol = backend->protocol;
    state->first_cell = backend->first_cell;
    state->totals = backend->totals;
    state->control = backend->control;
    state->in_first_cell = keeps_first_cell(backend);
    if (backend->protocol.tap.count > 0)
        MD_TRY(md_backend_read_tap(backend, error));
    return backend->ops->save(backend, state, error);
}

md_status md_backend_restore(md_backend *backend, md_backend_state *state, const md_system *system,
                             const uint8_t *roles, md_error *error) {
    md_system view = *system;
    for (size_t c = 0; c < 3; c++) {
        view.position[c] = state->part[MD_PART_POSITION] + c * (size_t)view.count;
        view.velocity[c] = state->part[MD_PART_VELOCITY] + c * (size_t)view.count;
    }
    md_matrix deformation = state->control.piston.deformation;
    if (state->in_first_cell != keeps_first_cell(backend)) {
        md_matrix map = state->in_first_cell ? deformation : md_matrix_inverse(deformation);
        md_system_deform(&view, &map);
        state->in_first_cell = !state->in_first_cell;
    }
    if (!has_residue(backend))
        drop_residue(state);

    backend->step = state->step;
    backend->protocol = state->protocol;
    backend->first_cell = state->first_cell;
    backend->totals = state->totals;
    backend->control = state->control;
    backend->cell = md_cell_deform(&state->first_cell, &deformation);
    view.cell = state->in_first_cell ? backend->first_cell : backend->cell;
    MD_TRY(backend->ops->load(backend, &view, roles, error));
    return backend->ops->restore(backend, state, error);
}

void md_backend_state_destroy(md_backend_state *state) {
    for (int p = 0; p < MD_PARTS; p++)
        free(state->part[p]);
    *state = (md_backend_state){0};
}
