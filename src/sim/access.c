/* The functions of mdrun.h that get and set a simulation's atoms. */
#include "sim/simulation.h"

#include "base/c_locale.h"
#include "base/signals.h"
#include "structure/checksum.h"

#include <string.h>

md_status md_simulation_get(md_simulation *simulation, md_state *state, md_error *error) {
    MD_USE_C_LOCALE;
    MD_TRY(md_simulation_check_usable(simulation, error));
    md_backend *backend = simulation->backend;
    const md_system *system = &simulation->setup.system;
    for (int i = 0; i < system->count; i++) {
        if (state->numbers)
            state->numbers[i] = system->elements.number[system->species[i]];
        if (state->masses)
            state->masses[i] = system->mass[i];
    }
    memcpy(state->cell, backend->cell.vector, sizeof state->cell);
    memcpy(state->periodic, backend->cell.periodic, sizeof state->periodic);
    memcpy(state->virial, backend->totals.virial, sizeof state->virial);
    state->potential_energy = backend->totals.potential_energy;
    md_frame frame = {.count = system->count,
                      .field = {[MD_FIELD_POSITION] = state->positions,
                                [MD_FIELD_VELOCITY] = state->velocities,
                                [MD_FIELD_FORCE] = state->forces}};
    return md_backend_fetch(backend, &frame, error);
}

md_status md_simulation_get_sites(md_simulation *simulation, double *energies, double *virials,
                                  md_error *error) {
    MD_USE_C_LOCALE;
    MD_TRY(md_simulation_check_usable(simulation, error));
    md_frame frame = {.count = simulation->setup.atoms,
                      .field = {[MD_FIELD_ENERGY] = energies, [MD_FIELD_VIRIAL] = virials}};
    for (int f = 0; f < MD_FIELD_COUNT; f++)
        if (frame.field[f] && !(simulation->setup.settings.output.fields & MD_FIELD_BIT(f)))
            return MD_REFUSE(error, "each atom's %s needs \"%s\" in output.fields",
                             md_field_names[f], md_field_names[f]);
    return md_backend_fetch(simulation->backend, &frame, error);
}

int64_t md_simulation_layers(const md_simulation *simulation, int *ids) {
    const md_setup *setup = &simulation->setup;
    if (ids)
        memcpy(ids, setup->system.layer, (size_t)setup->atoms * sizeof *ids);
    return setup->layer_count;
}

static md_status check_vectors(const md_setup *setup, const double *positions,
                               const double *velocities, md_error *error) {
    const double zero[3] = {0};
    for (size_t i = 0; i < (size_t)setup->atoms; i++)
        if (md_system_check_motion(positions ? &positions[3 * i] : zero,
                                   velocities ? &velocities[3 * i] : zero, error) != MD_OK ||
            (positions &&
             md_walls_check_position(&setup->potential.walls, &positions[3 * i], error) != MD_OK)) {
            md_error_prefix(error, "atom %zu", i);
            return MD_BAD_INPUT;
        }
    return MD_OK;
}

/* The input or the present stage may hold an atom fixed, or move it at a constant velocity. */
static bool has_prescribed_velocity(const md_simulation *self, size_t atom) {
    const uint8_t *groups = self->run.stage_setup.integration_groups;
    return self->setup.system.groups[atom] & MD_FROZEN_BY_INPUT ||
           (groups && groups[atom] == MD_GROUP_CONSTRAINED);
}

md_status md_simulation_load(md_simulation *self, md_error *error) {
    const md_system *system = &self->setup.system;
    bool at_start = self->backend->step == 0;
    if (at_start && !self->options.no_output) {
        md_system_destroy(&self->given);
        MD_TRY(md_system_copy(&self->given, system, error));
    }
    MD_TRY(md_stage_run_load(&self->run, error));
    if (at_start)
        md_simulation_note_start(self);
    return MD_OK;
}

md_status md_simulation_set(md_simulation *simulation, const double *cell, const double *positions,
                            const double *velocities, md_error *error) {
    MD_USE_C_LOCALE;
    MD_DISCARD_SIGXFSZ;
    md_simulation *self = simulation;
    md_system *system = &self->setup.system;
    MD_TRY(md_simulation_check_usable(self, error));
    MD_TRY(md_stage_run_check_loadable(&self->run, error));
    md_cell wanted = self->backend->cell;
    if (cell)
        memcpy(wanted.vector, cell, sizeof wanted.vector);
    MD_TRY(md_cell_check(&wanted, error));
    MD_TRY(md_walls_check_cell(&self->setup.potential.walls, &wanted, error));
    MD_TRY(check_vectors(&self->setup, positions, velocities, error));

    MD_TRY(md_backend_fetch_system(self->backend, system, error));
    system->cell = wanted;
    for (size_t i = 0; i < (size_t)system->count; i++) {
        if (positions)
            md_scatter(system->position, (int)i, &positions[3 * i]);
        if (velocities && !has_prescribed_velocity(self, i))
            md_scatter(system->velocity, (int)i, &velocities[3 * i]);
    }
    uint32_t checksum = self->output_thread ? md_structure_checksum(system) : 0;
    md_status status = md_simulation_load(self, error);
    if (status == MD_OK && self->output_thread)
        status = md_record_set(self, checksum, error);
    self->broken = status != MD_OK;
    return status;
}

const char *md_simulation_notes(const md_simulation *simulation) {
    return simulation->setup.notes ? simulation->setup.notes : "";
}
