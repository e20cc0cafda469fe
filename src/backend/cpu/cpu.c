#include "backend/cpu/cpu.h"

#include "backend/cpu/coupled.h"
#include "backend/cpu/thread_tuner.h"
#include "base/clock.h"
#include "base/count.h"
#include "base/memory.h"
#include "base/units.h"
#include "integrate/totals.h"

#include <stdio.h>
#include <string.h>

/* With fewer, a thread would spend its time at the barriers. */
enum { TILES_PER_THREAD = 4 };

typedef struct {
    md_cpu_atoms atoms;
    const md_cpu_kernel *kernel;
    md_thread_tuner tuner;
    double total_mass;
    double minimum_stretch, pair_minimum_stretch; /* for which each list was built */

    /* Each tile's part of the sums. They are added in order, so the thread count changes no bit. */
    md_totals *tile_totals;
    double (*tile_sums)[MD_SUM_COUNT];
} cpu;

/* The bonded list also holds the neighbours that define the interlayer force's normals. */
static md_status build_list(cpu *self, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    MD_TRY(md_backend_check_stretch(&atoms->state.base, error));
    self->minimum_stretch = md_backend_minimum_stretch(&atoms->state.base);
    const md_potential *potential = atoms->state.base.potential;
    atoms->state.list.within_layers = md_potential_bonds_within_layers(potential);
    double cutoff =
        atoms->force->lists_whole_range ? potential->bonded.range : potential->bonded.cutoff;
    atoms->state.list.criterion.cutoff =
        fmax(cutoff, potential->interlayer.normal_cutoff) / self->minimum_stretch;
    MD_TRY(md_list_build(&atoms->state.list, &atoms->state.system, error));
    memcpy(atoms->build_centre, atoms->centre, sizeof atoms->centre);
    atoms->state.base.list_builds = atoms->state.list.builds;
    return atoms->force->use_list(atoms, error);
}

static md_status build_pair_list(cpu *self, md_error *error) {
    md_host_state *state = &self->atoms.state;
    const md_pair_cutoffs *cutoffs = &state->base.potential->pairs.cutoffs;
    MD_TRY(md_backend_check_stretch(&state->base, error));
    self->pair_minimum_stretch = md_backend_minimum_stretch(&state->base);
    state->pair_list.cutoffs = cutoffs;
    state->pair_list.criterion =
        md_list_criterion_isotropic(cutoffs->longest / self->pair_minimum_stretch, MD_PAIR_SKIN);
    return md_list_build(&state->pair_list, &state->system, error);
}

static md_status evaluate_pair_forces(cpu *self, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    if (md_cpu_has_shrunk(atoms, self->pair_minimum_stretch) ||
        md_list_skin_exceeded(&atoms->state.pair_list, &atoms->state.system))
        MD_TRY(build_pair_list(self, error));
#pragma omp parallel for num_threads(self->tuner.size)
    for (int tile = 0; tile < atoms->tiles; tile++)
        self->kernel->evaluate_pair_forces(atoms, tile);
    return MD_OK;
}

static void track_centre_of_mass(cpu *self, double timestep) {
    for (int c = 0; c < 3; c++)
        self->atoms.centre[c] +=
            self->atoms.state.base.totals.momentum[c] / self->total_mass * timestep;
}

/* Evaluates the forces after a drift. `found` has the bits that the tiles returned from that drift.
 * Energies and virials are wanted from the `last` step of a call. */
static md_status evaluate_moved(cpu *self, int found, bool last, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    md_backend *base = &atoms->state.base;
    if (found & MD_CPU_BLEW_UP)
        return md_backend_blew_up(base, base->step, error);
    atoms->deformed = base->features.moving_cell;
    atoms->strain = md_matrix_less_identity(base->integrator_state.barostat.next_deformation);
    if (found || md_cpu_has_shrunk(atoms, self->minimum_stretch))
        MD_TRY(build_list(self, error));
    bool with_virials = last || md_features_need_virial(base->features);
    MD_TRY(atoms->force->evaluate(atoms, self->tuner.size, with_virials, error));
    if (atoms->interlayer_state && (last || md_impulse_weight(&base->integrator, base->step) != 0))
        MD_TRY(self->kernel->interlayer->evaluate(atoms, self->tuner.size, with_virials, error));
    return atoms->added ? evaluate_pair_forces(self, error) : MD_OK;
}

/* Ends the last step if it is `unfinished`, and takes the next one as far as its gradients. */
static md_status nve_step(cpu *self, double timestep, bool unfinished, bool last, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    int found = 0;
    track_centre_of_mass(self, timestep);
#pragma omp parallel for num_threads(self->tuner.size) reduction(| : found)
    for (int tile = 0; tile < atoms->tiles; tile++) {
        if (unfinished)
            self->kernel->accelerate(atoms, tile, timestep);
        found |= self->kernel->move(atoms, tile, timestep);
    }
    return evaluate_moved(self, found, last, error);
}

/* Gathers the forces, takes the global sums, and updates the integrator state. The velocities are
 * then still to be rescaled. */
static void final_integrate(cpu *self) {
    md_cpu_atoms *atoms = &self->atoms;
    md_backend *base = &atoms->state.base;
    md_schedule schedule = md_schedule_at(&base->integrator, base->step);
    md_step s = md_backend_step(base, &schedule);
    double longest = INFINITY;
#pragma omp parallel for num_threads(self->tuner.size) reduction(min : longest)
    for (int tile = 0; tile < atoms->tiles; tile++) {
        self->kernel->accelerate(atoms, tile, 0);
        if (md_features_need_virial(s.features))
            self->kernel->gather_virials(atoms, tile, md_impulse_weight(s.integrator, base->step));
        longest = fmin(longest, md_cpu_final_integrate(atoms, s, tile, self->tile_sums[tile]));
    }
    base->longest_timestep = longest;
    double sums[MD_SUM_COUNT] = {0};
    for (int tile = 0; tile < atoms->tiles; tile++)
        for (int k = 0; k < MD_SUM_COUNT; k++)
            sums[k] += self->tile_sums[tile][k];
    md_integrator_update(&base->integrator_state, s, sums);
}

static md_status coupled_step(cpu *self, double timestep, bool unfinished, bool last,
                              md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    md_step s = md_backend_step(&atoms->state.base, NULL);
    int found = 0;
    track_centre_of_mass(self, timestep);
#pragma omp parallel for num_threads(self->tuner.size) reduction(| : found)
    for (int tile = 0; tile < atoms->tiles; tile++) {
        double move[3][MD_CPU_TILE];
        if (unfinished)
            md_cpu_rescale(atoms, s, tile);
        md_cpu_initial_integrate(atoms, s, tile, move);
        found |= self->kernel->displace(atoms, tile, move);
    }
    MD_TRY(evaluate_moved(self, found, last, error));
    final_integrate(self);
    return MD_OK;
}

/* Ends the step, with its virial and totals. */
static void finish_step(cpu *self, double timestep) {
    md_cpu_atoms *atoms = &self->atoms;
    bool coupled = md_features_coupled(atoms->state.base.features);
#pragma omp parallel for num_threads(self->tuner.size)
    for (int tile = 0; tile < atoms->tiles; tile++) {
        if (coupled)
            md_cpu_rescale(atoms, md_backend_step(&atoms->state.base, NULL), tile);
        else
            self->kernel->accelerate(atoms, tile, timestep);
        self->tile_totals[tile] = self->kernel->observe(atoms, tile);
    }
    md_totals *totals = &atoms->state.base.totals;
    *totals = (md_totals){0};
    for (int tile = 0; tile < atoms->tiles; tile++)
        md_totals_add(totals, &self->tile_totals[tile]);
}

static md_status advance(md_backend *backend, int64_t steps, md_error *error) {
    cpu *self = (cpu *)backend;
    double timestep = backend->integrator.timestep;
    bool coupled = md_features_coupled(backend->features);
    for (int64_t step = 0; step < steps; step++) {
        backend->step++;
        int64_t builds = backend->list_builds;
        double began = md_clock_seconds();
        bool may_be_last = step == steps - 1 || backend->features.adaptive;
        MD_TRY((coupled ? coupled_step : nve_step)(self, timestep, step > 0, may_be_last, error));
        if (backend->list_builds == builds)
            md_thread_tuner_count_step(&self->tuner, md_clock_seconds() - began);
        if (md_backend_must_shorten(backend))
            break;
    }
    finish_step(self, timestep);
    return MD_OK;
}

static md_status evaluate(md_backend *backend, md_error *error) {
    cpu *self = (cpu *)backend;
    MD_TRY(nve_step(self, 0, false, true, error)); /* a step of no time reads the positions */
    if (md_features_coupled(backend->features))
        final_integrate(self);
    finish_step(self, 0);
    return MD_OK;
}

static md_status load(md_backend *backend, const md_system *system,
                      const uint8_t *integration_groups, md_error *error) {
    cpu *self = (cpu *)backend;
    md_host_state_load(&self->atoms.state, system, integration_groups);
    self->atoms.state.list.criterion =
        md_list_criterion_isotropic(backend->potential->bonded.cutoff, MD_SKIN);
    if (self->atoms.added)
        MD_TRY(build_pair_list(self, error));
    return build_list(self, error);
}

static md_status fetch(md_backend *backend, md_frame *frame, md_error *error) {
    MD_TRY(md_host_state_fetch(backend, frame, error));
    double *position = frame->field[MD_FIELD_POSITION];
    for (size_t i = 0;
         position && md_integrator_deforms(&backend->integrator) && i < (size_t)frame->count; i++)
        md_matrix_apply(&backend->integrator_state.barostat.deformation, &position[3 * i]);
    return MD_OK;
}

/* The stored accelerations hold the interlayer force with its weight, and a fetch needs it alone.
 */
static md_status restore(md_backend *backend, const md_backend_state *from, md_error *error) {
    cpu *self = (cpu *)backend;
    md_cpu_atoms *atoms = &self->atoms;
    MD_TRY(md_host_state_restore(backend, from, error));
    if (!atoms->interlayer_state)
        return MD_OK;
    atoms->deformed = backend->features.moving_cell;
    atoms->strain = md_matrix_less_identity(backend->integrator_state.barostat.deformation);
    return self->kernel->interlayer->evaluate(atoms, self->tuner.size, true, error);
}

static void destroy(md_backend *backend) {
    cpu *self = (cpu *)backend;
    md_cpu_atoms *atoms = &self->atoms;
    md_host_state_destroy(&atoms->state);
    if (atoms->force_state)
        atoms->force->destroy(atoms);
    if (atoms->interlayer_state)
        self->kernel->interlayer->destroy(atoms);
    free(atoms->pair_table);
    free(atoms->added);
    free(atoms->inverse_mass);
    free(self->tile_totals);
    free(self->tile_sums);
    free(self);
}

static const md_backend_ops OPS = {.load = load,
                                   .evaluate = evaluate,
                                   .advance = advance,
                                   .fetch = fetch,
                                   .save = md_host_state_save,
                                   .restore = restore,
                                   .list_pairs = md_host_state_list_pairs,
                                   .destroy = destroy};

static md_status choose_hardware(cpu *self, const md_backend_input *input, md_error *error) {
    int simd = input->engine.diagnostics.simd;
    self->kernel = md_cpu_kernel_choose(input->engine.precision, &simd);
    if (!self->kernel)
        return MD_REFUSE(error, "this processor has no %s", md_simd_names[simd]);

    int useful = (input->system->count - 1) / (TILES_PER_THREAD * MD_CPU_TILE) + 1;
    self->tuner = md_thread_tuner_of(md_clamp_count(useful, md_engine_threads(&input->engine)));
    md_backend *base = &self->atoms.state.base;
    snprintf(base->hardware, sizeof base->hardware, "%d CPU thread%s, %s", self->tuner.most,
             self->tuner.most > 1 ? "s" : "", md_simd_names[simd]);
    return MD_OK;
}

static md_status allocate(cpu *self, const md_backend_input *input, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    const md_system *system = input->system;
    MD_TRY(md_host_state_create(&atoms->state, input, error));
    MD_TRY(MD_ALLOCATE(atoms->inverse_mass, system->count, error));
    atoms->tiles = (system->count - 1) / MD_CPU_TILE + 1;
    MD_TRY(MD_ALLOCATE(self->tile_totals, atoms->tiles, error));
    MD_TRY(MD_ALLOCATE(self->tile_sums, atoms->tiles, error));
    for (int i = 0; i < system->count; i++)
        atoms->inverse_mass[i] = MD_ACCELERATION_UNIT / system->mass[i];
    self->total_mass = md_system_total_mass(system);
    return MD_OK;
}

static md_status create_force(cpu *self, const md_bonded *bonded, md_error *error) {
    self->atoms.force = self->kernel->force[md_bonded_id(bonded)];
    if (!self->atoms.force)
        return MD_REFUSE(error, "%s does not run on the cpu backend", bonded->force->title);
    return self->atoms.force->create(&self->atoms, bonded, error);
}

static md_status allocate_pair_forces(cpu *self, const md_backend_input *input, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, self->kernel->pair_table_bytes, error));
    atoms->pair_table = table;
    self->kernel->fill_pair_table(table, &input->potential->pairs);
    MD_TRY(MD_ALLOCATE(atoms->added, input->system->count, error));
    return md_list_allocate(&atoms->state.pair_list, input->system->count, false, self->tuner.most,
                            error);
}

md_status md_cpu_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    cpu *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    md_host_state *state = &self->atoms.state;
    state->base =
        (md_backend){.ops = &OPS, .kind = MD_BACKEND_CPU, .precision = input->engine.precision};
    *backend = &state->base;
    MD_TRY(choose_hardware(self, input, error));
    MD_TRY(allocate(self, input, error));
    MD_TRY(create_force(self, &input->potential->bonded, error));
    if (md_potential_has_interlayer(input->potential))
        MD_TRY(
            self->kernel->interlayer->create(&self->atoms, &input->potential->interlayer, error));
    if (input->potential->pairs.count > 0)
        MD_TRY(allocate_pair_forces(self, input, error));
    return md_list_allocate(&state->list, input->system->count, true, self->tuner.most, error);
}
