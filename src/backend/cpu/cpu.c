#include "backend/cpu/cpu.h"

#include "backend/cpu/tile.h"
#include "base/memory.h"
#include "base/units.h"
#include "physics/totals.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

/* With fewer, a thread would spend its time at the barriers. */
enum { TILES_PER_THREAD = 4 };

typedef struct {
    md_cpu_atoms atoms;
    const md_cpu_kernel *kernel;
    size_t gradient_bytes;
    int threads;
    md_totals *tile_totals; /* added in order, so that the thread count changes no bit */
    double total_mass;
} cpu;

/* After each build of the list. */
static md_status link_atoms(cpu *self, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    memset(atoms->drift, 0, sizeof atoms->drift);
    atoms->state.base.list_builds = atoms->state.list.builds;
    MD_TRY(md_cpu_links_build(&atoms->links, &atoms->state.list, &atoms->state.system, error));
    char *bytes = atoms->gradient;
    md_status status = MD_RESERVE(bytes, self->gradient_bytes,
                                  atoms->links.places * self->kernel->real_bytes, error);
    atoms->gradient = bytes;
    return status;
}

static md_status evaluate_sites(cpu *self, md_error *error) {
    int found = 0;
#pragma omp parallel for num_threads(self->threads) reduction(| : found)
    for (int tile = 0; tile < self->atoms.links.tiles; tile++)
        found |= self->kernel->evaluate(&self->atoms, tile);
    return found ? md_backend_overcrowded(self->atoms.state.base.step, error) : MD_OK;
}

/* Ends the last step if it is `unfinished`, and takes the next up to its force evaluation. */
static md_status move_atoms(cpu *self, double timestep, bool unfinished, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    md_host_state *state = &atoms->state;
    for (int c = 0; c < 3; c++)
        atoms->drift[c] += state->base.totals.momentum[c] / self->total_mass * timestep;
    int found = 0;
#pragma omp parallel for num_threads(self->threads) reduction(| : found)
    for (int tile = 0; tile < atoms->links.tiles; tile++) {
        if (unfinished)
            self->kernel->accelerate(atoms, tile, timestep);
        found |= self->kernel->move(atoms, tile, timestep);
    }
    if (found & MD_CPU_RUNAWAY)
        return md_backend_blew_up(state->base.step, error);
    if (!found)
        return MD_OK;
    MD_TRY(md_list_build(&state->list, &state->system, error));
    return link_atoms(self, error);
}

/* Ends the step, with its virial and totals. */
static void finish_step(cpu *self, double timestep) {
    md_cpu_atoms *atoms = &self->atoms;
#pragma omp parallel for num_threads(self->threads)
    for (int tile = 0; tile < atoms->links.tiles; tile++) {
        self->kernel->accelerate(atoms, tile, timestep);
        self->tile_totals[tile] = self->kernel->observe(atoms, tile);
    }
    md_totals *totals = &atoms->state.base.totals;
    *totals = (md_totals){0};
    for (int tile = 0; tile < atoms->links.tiles; tile++)
        md_totals_add(totals, &self->tile_totals[tile]);
}

static md_status advance(md_backend *backend, double timestep, int64_t steps, md_error *error) {
    cpu *self = (cpu *)backend;
    for (int64_t step = 0; step < steps; step++) {
        backend->step++;
        MD_TRY(move_atoms(self, timestep, step > 0, error));
        MD_TRY(evaluate_sites(self, error));
    }
    finish_step(self, timestep);
    return MD_OK;
}

static void destroy(md_backend *backend) {
    cpu *self = (cpu *)backend;
    md_cpu_atoms *atoms = &self->atoms;
    md_host_state_destroy(&atoms->state);
    md_cpu_links_destroy(&atoms->links);
    free(atoms->table);
    free(atoms->gradient);
    free(atoms->coarse);
    free(atoms->kind);
    free(atoms->mobility);
    free(self->tile_totals);
    free(self);
}

static const md_backend_ops OPS = {.advance = advance,
                                   .fetch = md_host_state_fetch,
                                   .list_pairs = md_host_state_list_pairs,
                                   .destroy = destroy};

static md_status choose_hardware(cpu *self, const md_backend_input *input, md_error *error) {
    int simd = input->engine.diagnostics.simd;
    self->kernel = md_cpu_kernel_choose(input->engine.precision, &simd);
    if (!self->kernel)
        return MD_REFUSE(error, "this processor has no %s", md_simd_names[simd]);

    int useful = (input->system->count - 1) / (TILES_PER_THREAD * MD_CPU_TILE) + 1;
    self->threads = input->engine.threads > 0 ? input->engine.threads : omp_get_max_threads();
    self->threads = self->threads < useful ? self->threads : useful;
    md_backend *base = &self->atoms.state.base;
    snprintf(base->hardware, sizeof base->hardware, "%d CPU thread%s, %s", self->threads,
             self->threads > 1 ? "s" : "", md_simd_names[simd]);
    return MD_OK;
}

static md_status load(cpu *self, const md_backend_input *input, md_error *error) {
    md_cpu_atoms *atoms = &self->atoms;
    const md_system *system = input->system;
    MD_TRY(md_host_state_create(&atoms->state, system, error));
    MD_TRY(MD_ALLOCATE(atoms->coarse, system->count, error));
    MD_TRY(MD_ALLOCATE(atoms->kind, system->count, error));
    MD_TRY(MD_ALLOCATE(atoms->mobility, system->count, error));
    MD_TRY(MD_ALLOCATE(self->tile_totals, system->count / MD_CPU_TILE + 1, error));
    for (int i = 0; i < system->count; i++)
        atoms->mobility[i] = MD_ACCELERATION_UNIT / system->mass[i];
    self->total_mass = md_system_total_mass(system);

    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, self->kernel->table_bytes, error));
    atoms->table = table;
    self->kernel->fill_table(table, input->potential);
    return MD_OK;
}

md_status md_cpu_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    cpu *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    md_host_state *state = &self->atoms.state;
    state->base =
        (md_backend){.ops = &OPS, .kind = MD_BACKEND_CPU, .precision = input->engine.precision};
    *backend = &state->base;
    MD_TRY(choose_hardware(self, input, error));
    MD_TRY(load(self, input, error));

    md_list_rule rule = md_list_rule_isotropic(input->potential->cutoff, MD_SKIN);
    MD_TRY(md_list_create(&state->list, &state->system, rule, true, self->threads, error));
    MD_TRY(link_atoms(self, error));
    MD_TRY(move_atoms(self, 0, false, error)); /* only sets the coarse positions */
    MD_TRY(evaluate_sites(self, error));
    finish_step(self, 0);
    return MD_OK;
}
