/* REBO2, AIREBO and AIREBO-M on the cpu backend: the passes of forces/rebo/bonds.h. */
#include "backend/cpu/rebo.h"

#include "backend/cpu/airebo.h"
#include "backend/cpu/rebo_bonds.h"
#include "backend/cpu/rebo_sheet.h"
#include "base/memory.h"

enum { LANES = MD_CPU_TILE };

/* Sets total[lane] to value v of MD_ADDED_*. */
static void gather(const md_cpu_atoms *atoms, int tile, int v, double *restrict total) {
    const md_cpu_rebo *self = atoms->force_state;
    const md_force_sums *sums = &self->shared.sums;
    int count = md_cpu_lanes(atoms, tile);
    const long long *scattered = md_force_sums_scattered(sums, v, tile * LANES);
    for (int l = 0; l < count; l++)
        total[l] = (double)scattered[l] * (1 / MD_SCATTERED_UNITS);
    for (int p = 0; p < sums->parts; p++) {
        const md_real *part = md_force_sums_part(sums, p, v, tile * LANES);
        for (int l = 0; l < count; l++)
            total[l] += part[l];
    }
}

static void gather_forces(const md_cpu_atoms *atoms, int tile, double force[3][LANES]) {
    for (int c = 0; c < 3; c++)
        gather(atoms, tile, MD_ADDED_FORCE + c, force[c]);
}

static void gather_virials(md_cpu_atoms *atoms, int tile) {
    for (int k = 0; k < 9; k++) {
        double total[LANES];
        gather(atoms, tile, MD_ADDED_VIRIAL + k, total);
        for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++)
            atoms->state.virial[tile * LANES + l][k / 3][k % 3] = total[l];
    }
}

/* Finds the bonds, and rebuilds the clusters if they may lack a pair. */
static md_status update_neighbors(md_cpu_atoms *atoms, int threads, md_error *error) {
    md_cpu_rebo *self = atoms->force_state;
    bool long_range = self->table.common.long_range;
    bool stale = self->minimum_stretch == 0 || md_cpu_has_shrunk(atoms, self->minimum_stretch);
    int found = 0;
#pragma omp parallel for num_threads(threads) reduction(| : stale, found)
    for (int tile = 0; tile < atoms->tiles; tile++) {
        if (self->must_prune)
            prune(atoms, tile);
        found |= find_bonds(atoms, tile);
        stale |=
            long_range && md_cpu_left_clusters(atoms, tile, &self->clusters, self->build_centre);
    }
    if (found & TOO_MANY_BONDS)
        return md_backend_neighbor_overflow(atoms->state.base.step, error);
    self->must_prune = false;
    self->any_changed = found & BONDS_CHANGED;
    return long_range && stale ? build_clusters(atoms, error) : MD_OK;
}

static md_status evaluate(md_cpu_atoms *atoms, int threads, bool with_virials, md_error *error) {
    md_cpu_rebo *self = atoms->force_state;
    memset(self->strain, 0, sizeof self->strain);
    if (atoms->deformed)
        md_cpu_strain(atoms, self->strain);
    self->shared.strain = atoms->deformed ? self->strain : NULL;
    self->shared.sums.values = with_virials ? MD_ADDED_VALUES : MD_FORCE_VALUES;
    self->shared.sums.one_thread = threads == 1;
    MD_TRY(update_neighbors(atoms, threads, error));
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int tile = 0; tile < atoms->tiles; tile++) {
            evaluate_sheet(atoms, tile);
            if (self->table.common.long_range)
                wrap_positions(atoms, tile);
        }
        /* These two scatter, which must wait for the parts. Their cost varies with the atoms. */
#pragma omp for schedule(guided) nowait
        for (size_t k = 0; k < self->clusters.count; k++)
            evaluate_cluster(self, &self->clusters.cluster[k]);
#pragma omp for schedule(guided)
        for (int tile = 0; tile < atoms->tiles; tile++)
            md_cpu_rebo_add_bonds(self, tile * LANES, tile * LANES + md_cpu_lanes(atoms, tile));
#pragma omp for nowait
        for (int tile = 0; tile < (with_virials ? atoms->tiles : 0); tile++)
            gather(atoms, tile, MD_ADDED_ENERGY, atoms->state.energy + (ptrdiff_t)tile * LANES);
    }
    self->all_changed = false;
    return MD_OK;
}

static md_status use_list(md_cpu_atoms *atoms, md_error *error) {
    md_cpu_rebo *self = atoms->force_state;
    const md_system *system = &atoms->state.system;
    if (md_cpu_fixed_cell_set(&self->cell, &system->cell))
        self->minimum_stretch = 0;
    const size_t *first = atoms->state.list.first;
    size_t rows = 3, entries = first[system->count];
    MD_TRY(MD_RESERVE(self->candidate, self->candidate_capacity, entries, error));
    MD_TRY(MD_RESERVE(self->bond_kind, self->bond_kind_capacity, entries, error));
    memset(self->bond_kind, NO_BOND, entries);
    self->must_prune = self->all_changed = true;
    for (int i = 0; i < system->count; i++)
        rows = first[i + 1] - first[i] > rows ? first[i + 1] - first[i] : rows;
    rows = rows > MD_MAX_BONDS ? MD_MAX_BONDS + 1 : rows;
    if (rows <= self->bond_rows)
        return MD_OK;
    free(self->shared.bond); /* rows that no bond reaches stay untouched, and take no memory */
    self->bond_rows = 0;
    MD_TRY(MD_ALLOCATE(self->shared.bond, rows * (size_t)system->count, error));
    self->bond_rows = rows;
    return MD_OK;
}

static md_status create(md_cpu_atoms *atoms, const md_bonded *bonded, md_error *error) {
    md_cpu_rebo *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    atoms->force_state = self;
    md_rebo_table_fill(&self->table, bonded->parameters);
    int count = atoms->state.system.count, parts = MD_AIREBO_PART + self->table.common.long_range;
    md_rebo_atoms *shared = &self->shared;
    *shared = (md_rebo_atoms){&self->table.common, &self->table,
                              .sums = {.atoms = (size_t)count, .parts = parts}};
    size_t values = MD_ADDED_VALUES * (size_t)count;
    MD_TRY(MD_ALLOCATE(shared->sums.part, (size_t)parts * values, error));
    MD_TRY(MD_ALLOCATE(shared->sums.scattered, values, error));
    MD_TRY(MD_ALLOCATE(shared->site, count, error));
    MD_TRY(MD_ALLOCATE(shared->regular, count, error));
    MD_TRY(MD_ALLOCATE(self->path, count, error));
    MD_TRY(MD_ALLOCATE(self->changed, count, error));
    MD_TRY(MD_ALLOCATE(self->candidates, count, error));
    for (int c = 0; c < 3; c++)
        MD_TRY(MD_ALLOCATE(self->pruned_position[c], count, error));
    MD_TRY(MD_ALLOCATE(self->position, count, error));
    for (int i = 0; i < count; i++)
        self->position[i].code = 2 * (uint32_t)i + (element_of(atoms, i) == MD_REBO_HYDROGEN);
    if (!self->table.common.long_range)
        return MD_OK;
    MD_TRY(md_cluster_list_allocate(&self->clusters, count, bonded->species, error));
    self->clusters.criterion = md_list_criterion_isotropic(bonded->range, MD_SKIN);
    return MD_ALLOCATE(self->wrapped, count, error);
}

static void destroy(md_cpu_atoms *atoms) {
    md_cpu_rebo *self = atoms->force_state;
    free(self->shared.sums.part);
    free(self->shared.sums.scattered);
    free(self->shared.bond);
    free(self->shared.site);
    free(self->shared.regular);
    free(self->path);
    free(self->candidate);
    free(self->candidates);
    for (int c = 0; c < 3; c++)
        free(self->pruned_position[c]);
    free(self->bond_kind);
    free(self->changed);
    free(self->position);
    free(self->wrapped);
    md_cluster_list_destroy(&self->clusters);
    free(self);
}

const md_cpu_force MD_CPU_NAME(rebo) = {
    create,   destroy,       use_list,       read_positions,
    evaluate, gather_forces, gather_virials, .lists_whole_range = false};
