/* Takes a backend's whole state out, and puts it into the same backend or another. */
#include "backend/backend.h"

#include "base/memory.h"
#include "integrate/fields.h"
#include "model/fields.h"

static md_stored_shape array_shape(const void *state, size_t atoms) {
    (void)state;
    return (md_stored_shape){2, {3, atoms}};
}

const md_stored_field md_backend_state_fields[] = {
    {"step", MD_SCALAR(md_backend_state, step), .required = true, MD_COUNT_RANGE},
    {"reference_cell", MD_STRUCT(md_backend_state, reference_cell, md_cell_fields)},
    {"totals", MD_STRUCT(md_backend_state, totals, md_totals_fields)},
    {"integrator_state", MD_STRUCT(md_backend_state, integrator_state, md_integrator_state_fields)},
    {"in_reference_cell", MD_SCALAR(md_backend_state, in_reference_cell), .required = true},
    {"position", MD_HEAP_ARRAY(md_backend_state, array[MD_STATE_POSITION], array_shape)},
    {"velocity", MD_HEAP_ARRAY(md_backend_state, array[MD_STATE_VELOCITY], array_shape)},
    {"acceleration", MD_HEAP_ARRAY(md_backend_state, array[MD_STATE_ACCELERATION], array_shape)},
    {"position_low_bits", MD_HEAP_ARRAY(md_backend_state, array[MD_STATE_LOW_BITS], array_shape),
     .nullable = true},
    {0},
};

static bool keeps_reference_cell(const md_backend *backend) {
    return backend->kind != MD_BACKEND_REFERENCE;
}

/* The cuda backend's fixed-point coordinates have 44 bits after the point in double precision. A
 * double holds all of those only out to 512 angstrom. */
static bool has_low_bits(const md_backend *backend) {
    return backend->kind == MD_BACKEND_CUDA && backend->precision == MD_PRECISION_DOUBLE;
}

static void drop_low_bits(md_backend_state *state) {
    free(state->array[MD_STATE_LOW_BITS]);
    state->array[MD_STATE_LOW_BITS] = NULL;
}

md_status md_backend_save(md_backend *backend, md_backend_state *state, md_error *error) {
    for (int p = 0; p < MD_STATE_ARRAYS; p++)
        if (!state->array[p] && (p != MD_STATE_LOW_BITS || has_low_bits(backend)))
            MD_TRY(MD_ALLOCATE(state->array[p], 3 * (size_t)backend->atoms, error));
    state->step = backend->step;
    state->integrator = backend->integrator;
    state->reference_cell = backend->reference_cell;
    state->totals = backend->totals;
    state->integrator_state = backend->integrator_state;
    state->in_reference_cell = keeps_reference_cell(backend);
    if (backend->integrator.samples.count > 0)
        MD_TRY(md_backend_read_samples(backend, error));
    return backend->ops->save(backend, state, error);
}

md_status md_backend_restore(md_backend *backend, md_backend_state *state, const md_system *system,
                             const uint8_t *integration_groups, md_error *error) {
    md_system view = *system;
    for (size_t c = 0; c < 3; c++) {
        view.position[c] = state->array[MD_STATE_POSITION] + c * (size_t)view.count;
        view.velocity[c] = state->array[MD_STATE_VELOCITY] + c * (size_t)view.count;
    }
    md_matrix deformation = state->integrator_state.barostat.deformation;
    if (state->in_reference_cell != keeps_reference_cell(backend)) {
        md_matrix map = state->in_reference_cell ? deformation : md_matrix_inverse(deformation);
        md_system_deform(&view, &map);
        state->in_reference_cell = !state->in_reference_cell;
    }
    if (!has_low_bits(backend))
        drop_low_bits(state);

    backend->step = state->step;
    md_backend_set_integrator(backend, &state->integrator, &state->reference_cell);
    backend->totals = state->totals;
    backend->integrator_state = state->integrator_state;
    backend->cell = md_cell_deform(&state->reference_cell, &deformation);
    view.cell = state->in_reference_cell ? backend->reference_cell : backend->cell;
    MD_TRY(backend->ops->load(backend, &view, integration_groups, error));
    return backend->ops->restore(backend, state, error);
}

void md_backend_state_destroy(md_backend_state *state) {
    for (int p = 0; p < MD_STATE_ARRAYS; p++)
        free(state->array[p]);
    *state = (md_backend_state){0};
}
