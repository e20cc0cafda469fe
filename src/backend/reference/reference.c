/* Molecular dynamics in its simplest form: one thread, double precision and no optimisation.
 *
 * Start at nve_step, which is velocity Verlet, and at compute_forces. coupled_step adds the
 * thermostats, barostat and other features of integrate/integrator.h. The functions from `advance`
 * on are the operations of backend/backend.h. Units are angstrom, fs, eV and amu. */
#include "backend/reference/reference.h"

#include "backend/reference/added_forces.h"
#include "backend/reference/coupled.h"
#include "backend/reference/interlayer.h"
#include "base/memory.h"
#include "base/units.h"

#include <string.h>

typedef struct {
    md_host_state state;
    const md_bonded *bonded;
    md_reference_bond *bonds; /* of the atom whose energy is being computed */
    size_t bond_capacity;
    double (*force)[3]; /* on each atom, from a force that takes the whole system */
} reference;

static md_status build_list(md_host_state *state, md_list *list, double cutoff, md_error *error) {
    MD_TRY(md_backend_check_stretch(&state->base, error));
    list->criterion = md_list_criterion_isotropic(cutoff, MD_SKIN);
    return md_list_build(list, &state->system, error);
}

/* Rebuilds the list once some atom has moved more than half of the skin. */
static md_status refresh_list(md_host_state *state, md_list *list, md_error *error) {
    if (!md_list_skin_exceeded(list, &state->system))
        return MD_OK;
    return build_list(state, list, list->criterion.cutoff, error);
}

/* Fills self->bonds with the listed neighbours of atom i that are within the cutoff. */
static md_status find_bonds(reference *self, int i, int *count, md_error *error) {
    const md_list *list = &self->state.list;
    const md_system *system = &self->state.system;
    MD_TRY(
        MD_RESERVE(self->bonds, self->bond_capacity, list->first[i + 1] - list->first[i], error));
    *count = 0;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        int j = list->neighbors[entry].atom;
        md_reference_bond bond = {.atom = j, .species = system->species[j]};
        md_neighbor_vector(system, i, &list->neighbors[entry], bond.d);
        bond.r = md_norm(bond.d);
        if (bond.r < self->bonded->cutoff)
            self->bonds[(*count)++] = bond;
    }
    return MD_OK;
}

/* U_i depends on r_ij = r_j - r_i. So a bond adds dU_i/dr_ij to the force on i, and subtracts it
 * from the force on j. It also adds -r_ij (x) dU_i/dr_ij to the virial W_j. With the virial
 * assigned to j, the heat current is the sum of W_j . v_j. */
static void apply_bond(md_host_state *state, int i, const md_reference_bond *bond) {
    int j = bond->atom;
    for (int a = 0; a < 3; a++) {
        double force = bond->gradient[a] * MD_ACCELERATION_UNIT;
        state->acceleration[a][i] += force / state->system.mass[i];
        state->acceleration[a][j] -= force / state->system.mass[j];
        for (int b = 0; b < 3; b++)
            state->virial[j][a][b] -= bond->d[a] * bond->gradient[b];
    }
}

/* For a force such as Tersoff, in which an atom's energy depends on its own bonds alone. */
static md_status add_atom_by_atom(reference *self, md_error *error) {
    md_host_state *state = &self->state;
    for (int i = 0; i < state->system.count; i++) {
        int count = 0;
        MD_TRY(find_bonds(self, i, &count, error));
        state->energy[i] = self->bonded->force->reference(self->bonded, state->system.species[i],
                                                          self->bonds, count);
        for (int k = 0; k < count; k++)
            apply_bond(state, i, &self->bonds[k]);
    }
    return MD_OK;
}

/* For a force such as REBO, which looks beyond those bonds. */
static md_status add_whole_system(reference *self, md_error *error) {
    md_host_state *state = &self->state;
    const md_system *system = &state->system;
    memset(self->force, 0, (size_t)system->count * sizeof *self->force);
    md_reference_sums sums = {system->count, state->energy, self->force, state->virial};
    MD_TRY(self->bonded->force->reference_system(self->bonded, system, &state->list, &sums, error));
    for (int i = 0; i < system->count; i++)
        for (int c = 0; c < 3; c++)
            state->acceleration[c][i] += self->force[i][c] * MD_ACCELERATION_UNIT / system->mass[i];
    return MD_OK;
}

static md_status compute_interlayer(md_host_state *state, md_error *error) {
    MD_TRY(refresh_list(state, &state->interlayer_list, error));
    return md_reference_compute_interlayer(state, error);
}

/* The force and virial take the step's weight. */
static md_status add_interlayer(md_host_state *state, bool observed, md_error *error) {
    int weight = md_impulse_weight(&state->base.integrator, state->base.step);
    if (weight == 0 && !observed)
        return MD_OK;
    MD_TRY(compute_interlayer(state, error));
    for (int i = 0; i < state->system.count; i++) {
        for (int c = 0; c < 3; c++)
            state->acceleration[c][i] += weight * state->interlayer[i][MD_ADDED_FORCE + c] *
                                         MD_ACCELERATION_UNIT / state->system.mass[i];
        state->energy[i] += state->interlayer[i][MD_ADDED_ENERGY];
        md_host_state_add_interlayer_virial(state, i, weight);
    }
    return MD_OK;
}

/* Sets each atom's acceleration, energy and virial from all forces between atoms. A step is
 * `observed` if it is the last of a call. */
static md_status compute_forces(reference *self, bool observed, md_error *error) {
    md_host_state *state = &self->state;
    size_t atoms = (size_t)state->system.count;
    MD_TRY(refresh_list(state, &state->list, error));
    state->base.list_builds = state->list.builds;
    for (int c = 0; c < 3; c++)
        memset(state->acceleration[c], 0, atoms * sizeof(double));
    memset(state->energy, 0, atoms * sizeof *state->energy);
    memset(state->virial, 0, atoms * sizeof *state->virial);

    MD_TRY((self->bonded->force->reference ? add_atom_by_atom : add_whole_system)(self, error));
    if (state->base.potential->pairs.count > 0) {
        MD_TRY(refresh_list(state, &state->pair_list, error));
        md_reference_add_pair_forces(state);
    }
    return state->interlayer ? add_interlayer(state, observed, error) : MD_OK;
}

/* Sums the energy, momentum, heat current, and kinetic and virial tensors over the atoms. */
static void sum_totals(md_host_state *state) {
    md_totals totals = {0};
    int weight = md_impulse_weight(&state->base.integrator, state->base.step);
    for (int i = 0; i < state->system.count; i++) {
        if (state->interlayer) /* back to the true virial */
            md_host_state_add_interlayer_virial(state, i, 1 - weight);
        double v[3], mass = state->system.mass[i];
        md_gather(state->system.velocity, i, v);
        totals.potential_energy += state->energy[i];
        for (int a = 0; a < 3; a++) {
            totals.momentum[a] += mass * v[a];
            totals.heat_current[a] += md_dot(state->virial[i][a], v);
            totals.heat_current_z[a] += state->virial[i][a][2] * v[2];
            for (int b = 0; b < 3; b++) {
                totals.kinetic[a][b] += mass * v[a] * v[b] / MD_ACCELERATION_UNIT;
                totals.virial[a][b] += state->virial[i][a][b];
            }
        }
    }
    state->base.totals = totals;
}

static void kick(md_host_state *state, double time) {
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < state->system.count; i++)
            state->system.velocity[c][i] += state->acceleration[c][i] * time;
}

/* Returns false if an atom would move over MD_MAX_MOVE, or if its velocity is not finite. */
static bool drift(md_system *system, double time) {
    for (int i = 0; i < system->count; i++) {
        double v[3];
        md_gather(system->velocity, i, v);
        if (!(md_norm(v) * fabs(time) <= MD_MAX_MOVE))
            return false;
        for (int c = 0; c < 3; c++)
            system->position[c][i] += v[c] * time;
    }
    return true;
}

/* Velocity Verlet. */
static md_status nve_step(reference *self, bool observed, md_error *error) {
    md_host_state *state = &self->state;
    double timestep = state->base.integrator.timestep;
    kick(state, timestep / 2);
    if (!drift(&state->system, timestep))
        return md_backend_blew_up(&state->base, state->base.step, error);
    MD_TRY(compute_forces(self, observed, error));
    kick(state, timestep / 2);
    return MD_OK;
}

static md_status coupled_step(reference *self, bool observed, md_error *error) {
    md_host_state *state = &self->state;
    if (!md_reference_initial_integrate(state))
        return md_backend_blew_up(&state->base, state->base.step, error);
    MD_TRY(compute_forces(self, observed, error));
    md_reference_final_integrate(state);
    return MD_OK;
}

static md_status advance(md_backend *backend, int64_t steps, md_error *error) {
    reference *self = (reference *)backend;
    for (int64_t step = 0; step < steps; step++) {
        backend->step++;
        MD_TRY((md_features_coupled(backend->features) ? coupled_step
                                                       : nve_step)(self, step == steps - 1, error));
        if (md_backend_must_shorten(backend))
            break;
    }
    sum_totals(&self->state);
    return MD_OK;
}

/* Computes the forces and totals without moving the atoms, to start a stage. */
static md_status evaluate(md_backend *backend, md_error *error) {
    reference *self = (reference *)backend;
    MD_TRY(compute_forces(self, true, error));
    if (md_features_coupled(backend->features))
        md_reference_final_integrate(&self->state);
    sum_totals(&self->state);
    return MD_OK;
}

static md_status load(md_backend *backend, const md_system *system,
                      const uint8_t *integration_groups, md_error *error) {
    md_host_state *state = (md_host_state *)backend;
    const md_potential *potential = backend->potential;
    md_host_state_load(state, system, integration_groups);
    if (potential->pairs.count > 0)
        MD_TRY(build_list(state, &state->pair_list, potential->pairs.cutoffs.longest, error));
    if (state->interlayer)
        MD_TRY(build_list(state, &state->interlayer_list, potential->interlayer.cutoff, error));
    return build_list(state, &state->list, potential->bonded.range, error);
}

/* The stored accelerations hold the interlayer force with its weight, and a fetch needs it alone.
 */
static md_status restore(md_backend *backend, const md_backend_state *from, md_error *error) {
    md_host_state *state = (md_host_state *)backend;
    MD_TRY(md_host_state_restore(backend, from, error));
    return state->interlayer ? compute_interlayer(state, error) : MD_OK;
}

static void destroy(md_backend *backend) {
    reference *self = (reference *)backend;
    md_host_state_destroy(&self->state);
    free(self->bonds);
    free(self->force);
    free(self);
}

static const md_backend_ops OPS = {.load = load,
                                   .evaluate = evaluate,
                                   .advance = advance,
                                   .fetch = md_host_state_fetch,
                                   .save = md_host_state_save,
                                   .restore = restore,
                                   .list_pairs = md_host_state_list_pairs,
                                   .destroy = destroy};

md_status md_reference_create(const md_backend_input *input, md_backend **backend,
                              md_error *error) {
    reference *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    md_host_state *state = &self->state;
    state->base = (md_backend){.ops = &OPS,
                               .kind = MD_BACKEND_REFERENCE,
                               .precision = MD_PRECISION_DOUBLE,
                               .hardware = "1 CPU thread"};
    *backend = &state->base;
    self->bonded = &input->potential->bonded;
    MD_TRY(md_host_state_create(state, input, error));
    MD_TRY(MD_ALLOCATE(self->force, input->system->count, error));
    if (input->potential->pairs.count > 0)
        MD_TRY(md_list_allocate(&state->pair_list, input->system->count, false, 1, error));
    if (state->interlayer) {
        MD_TRY(md_list_allocate(&state->interlayer_list, input->system->count, false, 1, error));
        state->interlayer_list.cutoffs = &input->potential->interlayer.cutoffs;
    }
    MD_TRY(md_list_allocate(&state->list, input->system->count, false, 1, error));
    state->list.within_layers = md_potential_bonds_within_layers(input->potential);
    return MD_OK;
}
