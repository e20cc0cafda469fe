#include "backend/cpu/cpu.h"

#include "backend/cpu/sites.h"
#include "backend/host_state.h"
#include "base/memory.h"
#include "base/units.h"
#include "physics/totals.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

/* With fewer, a thread would spend its time at the barriers. */
enum { TILES_PER_THREAD = 4 };

typedef struct {
    md_host_state state;
    const md_cpu_kernel *kernel;
    void *table;
    md_cpu_bonds bonds;
    size_t bond_capacity;
    int threads, tiles;
    md_totals *tile_totals; /* added in order, so that the thread count changes no bit */
    double total_mass;
    double drift[3]; /* of the centre of mass since the list was built */
} cpu;

/* What a drift can find, as bits. */
enum { LIST_OUTRUN = 1, RUNAWAY = 2 };

static int tile_end(const cpu *self, int tile) {
    int count = self->state.system.count;
    return tile + 1 < self->tiles ? (tile + 1) * MD_CPU_TILE : count;
}

static const md_cpu_bond *bonds_of(const cpu *self, int i) {
    return &self->bonds.bond[(size_t)i * (size_t)self->bonds.depth];
}

static md_status deepen_bonds(cpu *self, int depth, md_error *error) {
    if (depth > MD_MAX_BONDS)
        return md_backend_overcrowded(self->state.base.step, error);
    self->bonds.depth = depth;
    return MD_RESERVE(self->bonds.bond, self->bond_capacity,
                      (size_t)self->state.system.count * (size_t)depth, error);
}

static md_status evaluate_sites(cpu *self, md_error *error) {
    md_host_state *state = &self->state;
    for (;;) {
        md_cpu_sites sites = {&state->system, &state->list, self->table, self->bonds,
                              state->energy};
        int most = 0;
#pragma omp parallel for num_threads(self->threads) reduction(max : most)
        for (int tile = 0; tile < self->tiles; tile++) {
            int found = self->kernel->evaluate(&sites, tile * MD_CPU_TILE, tile_end(self, tile));
            most = found > most ? found : most;
        }
        if (most <= self->bonds.depth)
            return MD_OK;
        MD_TRY(deepen_bonds(self, most, error));
    }
}

static void add_site_virial(cpu *self, int i, int j, const md_cpu_bond *back) {
    md_host_state *state = &self->state;
    double r_ji[3];
    md_neighbor_vector(&state->system, j,
                       &state->list.neighbors[state->list.first[j] + (size_t)back->entry], r_ji);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            state->virial[i][a][b] -= r_ji[a] * back->gradient[b];
}

/* F_i = sum_j (dU_i/dr_ij - dU_j/dr_ji). Sets the acceleration, and adds to the virial if asked. */
MD_INLINE void gather(cpu *self, int i, bool with_virial) {
    const md_cpu_bond *own = bonds_of(self, i);
    double force[3] = {0, 0, 0};
    for (int k = 0; k < self->bonds.count[i]; k++) {
        int j = own[k].atom;
        for (int c = 0; c < 3; c++)
            force[c] += own[k].gradient[c];
        if (k > 0 && own[k - 1].atom == j)
            continue; /* another image of j: the loop below took them all */
        const md_cpu_bond *back = bonds_of(self, j), *end = back + self->bonds.count[j];
        for (; back < end; back++) {
            if (back->atom != i)
                continue;
            for (int c = 0; c < 3; c++)
                force[c] -= back->gradient[c];
            if (with_virial)
                add_site_virial(self, i, j, back);
        }
    }
    double scale = MD_ACCELERATION_UNIT / self->state.system.mass[i];
    for (int c = 0; c < 3; c++)
        self->state.acceleration[c][i] = force[c] * scale;
}

static void kick(md_host_state *state, int first, int end, double time) {
    for (int c = 0; c < 3; c++)
        for (int i = first; i < end; i++)
            state->system.velocity[c][i] += state->acceleration[c][i] * time;
}

static int drift(cpu *self, int first, int end, double time) {
    md_system *system = &self->state.system;
    int found = 0;
    for (int i = first; i < end; i++) {
        double move[3];
        for (int c = 0; c < 3; c++) {
            move[c] = system->velocity[c][i] * time;
            system->position[c][i] += move[c];
        }
        if (!(md_dot(move, move) <= MD_MAX_MOVE * MD_MAX_MOVE))
            found |= RUNAWAY;
        if (md_list_outrun(&self->state.list, system, i, self->drift))
            found |= LIST_OUTRUN;
    }
    return found;
}

/* Ends the last step if it is `unfinished`, and takes the next up to its force evaluation. */
static md_status move_atoms(cpu *self, double timestep, bool unfinished, md_error *error) {
    md_host_state *state = &self->state;
    state->base.step++;
    for (int c = 0; c < 3; c++)
        self->drift[c] += state->base.totals.momentum[c] / self->total_mass * timestep;
    int found = 0;
#pragma omp parallel for num_threads(self->threads) reduction(| : found)
    for (int tile = 0; tile < self->tiles; tile++) {
        int first = tile * MD_CPU_TILE, end = tile_end(self, tile);
        if (unfinished) {
            for (int i = first; i < end; i++)
                gather(self, i, false);
            kick(state, first, end, timestep / 2);
        }
        kick(state, first, end, timestep / 2);
        found |= drift(self, first, end, timestep);
    }
    if (found & RUNAWAY)
        return md_backend_blew_up(state->base.step, error);
    if (found & LIST_OUTRUN) {
        memset(self->drift, 0, sizeof self->drift);
        MD_TRY(md_list_build(&state->list, &state->system, error));
    }
    return MD_OK;
}

static md_totals finish_tile(cpu *self, int first, int end, double timestep) {
    md_host_state *state = &self->state;
    memset(&state->virial[first], 0, (size_t)(end - first) * sizeof *state->virial);
    for (int i = first; i < end; i++)
        gather(self, i, true);
    kick(state, first, end, timestep / 2);
    md_totals sum = {0};
    for (int i = first; i < end; i++) {
        double v[3];
        md_gather(state->system.velocity, i, v);
        md_totals atom = md_totals_of_atom(state->system.mass[i], v, state->energy[i],
                                           (const double *)state->virial[i]);
        md_totals_add(&sum, &atom);
    }
    return sum;
}

/* Ends the step, with its virial and totals. */
static void finish_step(cpu *self, double timestep) {
#pragma omp parallel for num_threads(self->threads)
    for (int tile = 0; tile < self->tiles; tile++)
        self->tile_totals[tile] =
            finish_tile(self, tile * MD_CPU_TILE, tile_end(self, tile), timestep);
    md_backend *base = &self->state.base;
    base->totals = (md_totals){0};
    for (int tile = 0; tile < self->tiles; tile++)
        md_totals_add(&base->totals, &self->tile_totals[tile]);
    base->list_builds = self->state.list.builds;
}

static md_status advance(md_backend *backend, double timestep, int64_t steps, md_error *error) {
    cpu *self = (cpu *)backend;
    for (int64_t step = 0; step < steps; step++) {
        MD_TRY(move_atoms(self, timestep, step > 0, error));
        MD_TRY(evaluate_sites(self, error));
    }
    finish_step(self, timestep);
    return MD_OK;
}

static void destroy(md_backend *backend) {
    cpu *self = (cpu *)backend;
    md_host_state_destroy(&self->state);
    free(self->table);
    free(self->bonds.count);
    free(self->bonds.bond);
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

    self->tiles = (input->system->count + MD_CPU_TILE - 1) / MD_CPU_TILE;
    int useful = (self->tiles + TILES_PER_THREAD - 1) / TILES_PER_THREAD;
    self->threads = input->engine.threads > 0 ? input->engine.threads : omp_get_max_threads();
    self->threads = self->threads < useful ? self->threads : useful;
    md_backend *base = &self->state.base;
    snprintf(base->hardware, sizeof base->hardware, "%d CPU thread%s, %s", self->threads,
             self->threads > 1 ? "s" : "", md_simd_names[simd]);
    return MD_OK;
}

md_status md_cpu_create(const md_backend_input *input, md_backend **backend, md_error *error) {
    cpu *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    md_host_state *state = &self->state;
    state->base =
        (md_backend){.ops = &OPS, .kind = MD_BACKEND_CPU, .precision = input->engine.precision};
    *backend = &state->base;
    MD_TRY(choose_hardware(self, input, error));
    MD_TRY(md_host_state_create(state, input->system, error));
    self->total_mass = md_system_total_mass(input->system);

    char *table = NULL;
    MD_TRY(MD_ALLOCATE(table, self->kernel->table_bytes, error));
    self->table = table;
    self->kernel->fill_table(table, input->potential);
    MD_TRY(MD_ALLOCATE(self->tile_totals, self->tiles, error));
    MD_TRY(MD_ALLOCATE(self->bonds.count, input->system->count, error));
    MD_TRY(deepen_bonds(self, 3, error));

    md_list_rule rule = md_list_rule_isotropic(input->potential->cutoff, MD_SKIN);
    MD_TRY(md_list_create(&state->list, &state->system, rule, true, self->threads, error));
    MD_TRY(evaluate_sites(self, error));
    finish_step(self, 0);
    return MD_OK;
}
