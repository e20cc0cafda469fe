#include "backend/host_state.h"

#include "base/memory.h"
#include "base/units.h"

#include <string.h>

md_status md_host_state_create(md_host_state *state, const md_backend_input *input,
                               md_error *error) {
    const md_system *system = input->system;
    MD_TRY(md_system_copy(&state->system, system, error));
    for (int c = 0; c < 3; c++)
        MD_TRY(MD_ALLOCATE(state->acceleration[c], system->count, error));
    MD_TRY(MD_ALLOCATE(state->integration_group, system->count, error));
    MD_TRY(MD_ALLOCATE(state->energy, system->count, error));
    if (md_potential_has_interlayer(input->potential))
        MD_TRY(MD_ALLOCATE(state->interlayer, system->count, error));
    return MD_ALLOCATE(state->virial, system->count, error);
}

void md_host_state_destroy(md_host_state *state) {
    md_system_destroy(&state->system);
    md_list_destroy(&state->list);
    md_list_destroy(&state->pair_list);
    md_list_destroy(&state->interlayer_list);
    for (int c = 0; c < 3; c++)
        free(state->acceleration[c]);
    free(state->integration_group);
    free(state->energy);
    free(state->virial);
    free(state->interlayer);
}

void md_host_state_load(md_host_state *state, const md_system *system,
                        const uint8_t *integration_groups) {
    md_system_take_motion(&state->system, system);
    for (int i = 0; i < system->count; i++)
        state->integration_group[i] = integration_groups ? integration_groups[i] : 0;
}

md_status md_host_state_fetch(md_backend *backend, md_frame *frame, md_error *error) {
    (void)error;
    const md_host_state *state = (const md_host_state *)backend;
    const md_system *system = &state->system;
    size_t count = (size_t)system->count;
    double *const *field = frame->field;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++) {
            if (field[MD_FIELD_POSITION])
                field[MD_FIELD_POSITION][3 * i + c] = system->position[c][i];
            if (field[MD_FIELD_VELOCITY])
                field[MD_FIELD_VELOCITY][3 * i + c] = system->velocity[c][i];
            if (field[MD_FIELD_FORCE])
                field[MD_FIELD_FORCE][3 * i + c] =
                    state->acceleration[c][i] * system->mass[i] / MD_ACCELERATION_UNIT;
        }
    int weight = md_impulse_weight(&backend->integrator, backend->step);
    for (size_t k = 0; state->interlayer && field[MD_FIELD_FORCE] && k < 3 * count; k++)
        field[MD_FIELD_FORCE][k] += (1 - weight) * state->interlayer[k / 3][MD_ADDED_FORCE + k % 3];
    if (field[MD_FIELD_ENERGY])
        memcpy(field[MD_FIELD_ENERGY], state->energy, count * sizeof *state->energy);
    if (field[MD_FIELD_VIRIAL])
        memcpy(field[MD_FIELD_VIRIAL], state->virial, count * sizeof *state->virial);
    return MD_OK;
}

md_status md_host_state_save(md_backend *backend, const md_backend_state *to, md_error *error) {
    (void)error;
    const md_host_state *state = (const md_host_state *)backend;
    size_t count = (size_t)backend->atoms, bytes = count * sizeof(double);
    for (size_t c = 0; c < 3; c++) {
        memcpy(to->array[MD_STATE_POSITION] + c * count, state->system.position[c], bytes);
        memcpy(to->array[MD_STATE_VELOCITY] + c * count, state->system.velocity[c], bytes);
        memcpy(to->array[MD_STATE_ACCELERATION] + c * count, state->acceleration[c], bytes);
    }
    return MD_OK;
}

md_status md_host_state_restore(md_backend *backend, const md_backend_state *from,
                                md_error *error) {
    (void)error;
    md_host_state *state = (md_host_state *)backend;
    size_t count = (size_t)backend->atoms;
    for (size_t c = 0; c < 3; c++)
        memcpy(state->acceleration[c], from->array[MD_STATE_ACCELERATION] + c * count,
               count * sizeof(double));
    return MD_OK;
}

md_status md_host_state_list_pairs(md_backend *backend, md_pairs *pairs, md_error *error) {
    const md_host_state *state = (const md_host_state *)backend;
    return md_list_pairs(&state->list, &state->system, pairs, error);
}
