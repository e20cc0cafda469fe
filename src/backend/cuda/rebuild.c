/* Builds the lists on the device. The host only chooses sizes, from a sample of the positions
 * and from the build statistics. */
#include "backend/cuda/context.h"

#include "backend/cuda/tiling.h"

#include <string.h>

enum {
    ONE_STEP_THREADS = 256, /* a tile's size when each launch takes one step */
    UNTILED_BUILDS_PER_SORT = 8,
    UNTILED_BLOCK = 256, /* atoms, which the sort keeps compact so that they share cache lines */
    FEWEST_LOCALS = 48,  /* under this, spreading over more multiprocessors gains nothing */
    LARGEST_DISPLACEMENT_LIMIT = 100, /* angstrom: one more move must not reach 128 */
};

static int max_int(int a, int b) {
    return a > b ? a : b;
}

static int round_up(int value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* The tiles of a persistent kernel are shared out evenly among the multiprocessors, together
 * with those of the systems that run beside this one. */
static int choose_local_count(const md_cuda *self) {
    if (self->engine.diagnostics.tile_atoms > 0)
        return (int)self->engine.diagnostics.tile_atoms;
    if (!self->may_persist)
        return md_tiling_locals(ONE_STEP_THREADS);
    const md_gpu_system *system = &self->system;
    int fewest = (system->count - 1) / md_tiling_locals(MD_GPU_MAX_THREADS) + 1;
    int tiles = round_up(fewest * system->sharing, system->multiprocessors) / system->sharing;
    return max_int(round_up(self->system.count, tiles) / tiles, FEWEST_LOCALS);
}

/* Sets the tile size, and a first guess at the tables' capacities that suits a sheet. */
static void size_tiles(md_gpu_tiles *tiles, int locals, int atoms) {
    int first_shell = md_tiling_central_atoms(locals) - locals;
    tiles->locals = locals;
    tiles->count = (atoms - 1) / locals + 1;
    md_gpu_table *table = tiles->table;
    table[MD_GPU_CENTRAL_ATOMS].stride =
        (int)fmin(round_up(locals + 2 * first_shell, 32), MD_GPU_MAX_THREADS);
    table[MD_GPU_INNER_LIST].stride = round_up(3 * (locals + first_shell) + 32, 32);
    table[MD_GPU_EXTRAS].stride = 32;
    table[MD_GPU_HALO].stride = round_up(4 * first_shell, 32);
    table[MD_GPU_OUTER_PAIRS].stride = round_up(5 * locals + 64, 32);
}

static md_status reserve_tables(md_cuda *self, md_error *error) {
    md_gpu_tiles *tiles = &self->system.tiles;
    size_t count = (size_t)tiles->count;
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_TILES, count * sizeof *tiles->tile, error));
    tiles->tile = self->buffers[MD_BUFFER_TILES].data;
    for (int t = 0; t < MD_GPU_TABLES; t++) {
        md_buffer_id id = (md_buffer_id)(MD_BUFFER_TILE_TABLES + t);
        size_t entry_bytes = t == MD_GPU_CENTRAL_ATOMS || t == MD_GPU_HALO ? 8 : 4;
        MD_TRY(
            md_cuda_reserve(self, id, count * (size_t)tiles->table[t].stride * entry_bytes, error));
        tiles->table[t].data = self->buffers[id].data;
    }
    return MD_OK;
}

static md_status measure_extent(md_cuda *self, md_extent *extent, md_error *error) {
    MD_CUDA_TRY(self->kernels->sample(&self->system, self->device->samples));
    MD_TRY(md_cuda_download(self, self->host->samples, self->device->samples,
                            sizeof self->host->samples, error));
    *extent = md_extent_measure(&self->system.cell, self->host->samples);
    return MD_OK;
}

md_bins md_cuda_bins(const md_cuda *self, const md_extent *extent,
                     const md_list_criterion *criterion) {
    size_t count = (size_t)self->system.count;
    double *scratch = (void *)self->scratch_identity;
    md_bins bins = {.position = {scratch, scratch + count, scratch + 2 * count},
                    .next = (void *)(scratch + 3 * count),
                    .head = self->buffers[MD_BUFFER_BUCKETS].data};
    md_bins_lay_out(&bins, extent, criterion, self->system.count);
    return bins;
}

md_status md_cuda_sort(md_cuda *self, const md_gpu_system *system, const md_extent *extent,
                       bool by_layer, md_error *error) {
    md_bins bins = md_cuda_bins(self, extent, &system->criterion);
    md_gpu_sort_pass passes[MD_TILING_PASSES];
    int count = md_tiling_passes(extent, system->tiles.count, passes);
    if (by_layer)
        passes[count++] = (md_gpu_sort_pass){.axis = MD_GPU_BY_LAYER, .coordinate_bits = 32};
    else if (self->tiled && !self->may_persist)
        count = md_tiling_edge_passes(extent, &system->tiles, passes, count);
    for (int p = 0; p < count; p++) {
        md_buffer workspace = self->buffers[MD_BUFFER_SORT_WORKSPACE];
        MD_CUDA_TRY(self->kernels->make_keys(system, &bins, passes[p], p ? self->values[0] : NULL,
                                             self->keys[0], self->values[0]));
        MD_CUDA_TRY(md_gpu_sort(self->keys, self->values, system->count,
                                md_tiling_key_bits(&passes[p]), workspace.data, &workspace.bytes,
                                system->stream));
    }
    return MD_OK;
}

/* Wraps the atoms into the cell and notes their build positions. A NULL `order` keeps their order.
 */
static md_status reorder(md_cuda *self, const md_extent *extent, const int *order,
                         md_error *error) {
    md_gpu_system *system = &self->system;
    md_bins bins = md_cuda_bins(self, extent, &system->criterion);
    md_gpu_atom_info *info = self->scratch_info;
    md_gpu_identity *identity = self->scratch_identity;
    MD_CUDA_TRY(self->kernels->reorder(system, &bins, order, info, identity));
    self->scratch_info = system->info;
    self->scratch_identity = system->identity;
    system->info = info;
    system->identity = identity;
    md_gpu_system_pass(system, 0);
    memset(system->centre_displacement, 0, sizeof system->centre_displacement);
    return MD_OK;
}

static md_status sort_into_tiles(md_cuda *self, const md_extent *extent, md_error *error) {
    MD_TRY(md_cuda_sort(self, &self->system, extent, false, error));
    return reorder(self, extent, self->values[0], error);
}

static md_status build_tile_tables(md_cuda *self, const md_extent *extent, md_error *error) {
    md_gpu_system *system = &self->system;
    md_gpu_build_stats *build_stats = &self->host->build_stats,
                       *on_device = &self->device->build_stats;
    md_bins bins = md_cuda_bins(self, extent, &system->criterion);
    *build_stats = (md_gpu_build_stats){.low = {INT32_MAX, INT32_MAX, INT32_MAX},
                                        .high = {INT32_MIN, INT32_MIN, INT32_MIN}};
    MD_TRY(reserve_tables(self, error));
    MD_CUDA_TRY(cudaMemcpyAsync(on_device, build_stats, sizeof *build_stats, cudaMemcpyHostToDevice,
                                system->stream));
    MD_CUDA_TRY(self->kernels->fill_bins(system, &bins));
    MD_CUDA_TRY(self->kernels->build_tiles(system, &bins, self->wide_margin, on_device));
    MD_TRY(md_cuda_download(self, build_stats, on_device, sizeof *build_stats, error));
    system->tiles.threads = round_up(build_stats->entries[MD_GPU_CENTRAL_ATOMS], 32);
    system->tiles.halo_count = build_stats->entries[MD_GPU_HALO];
    system->tiles.partial_forces = build_stats->partial_forces;
    return MD_OK;
}

static bool grow_tables(md_gpu_tiles *tiles, const md_gpu_build_stats *build_stats) {
    bool grown = false;
    for (int t = 0; t < MD_GPU_TABLES; t++) {
        int needed = build_stats->entries[t], roomy = round_up(needed + needed / 8, 32);
        if (needed > tiles->table[t].stride) {
            tiles->table[t].stride =
                t == MD_GPU_CENTRAL_ATOMS ? (int)fmin(roomy, MD_GPU_MAX_THREADS) : roomy;
            grown = true;
        }
    }
    return grown;
}

/* By how much the largest tile is over the limits of a block: at most 1 if it fits. */
static double excess(const md_cuda *self) {
    const md_gpu_build_stats *build_stats = &self->host->build_stats;
    md_gpu_system empty = {0};
    double fixed = (double)self->kernels->shared_bytes(&empty);
    double shared =
        ((double)self->kernels->shared_bytes(&self->system) - fixed) / (MD_GPU_MAX_SHARED - fixed);
    double slots =
        build_stats->slots > self->kernels->max_slots ? 1.3 : 0; /* counting stops there */
    double partial_forces = (double)build_stats->partial_forces / MD_GPU_MAX_PARTIAL_FORCES;
    double central_atoms = (double)build_stats->entries[MD_GPU_CENTRAL_ATOMS] / MD_GPU_MAX_THREADS;
    return fmax(fmax(shared, slots), fmax(partial_forces, central_atoms));
}

/* One warp more than ONE_STEP_THREADS costs a multiprocessor a whole block. This returns the excess
 * over that size if slightly smaller tiles would remove it, and otherwise 0. */
static double excess_over_usual(const md_cuda *self) {
    double over =
        (double)self->host->build_stats.entries[MD_GPU_CENTRAL_ATOMS] / (double)ONE_STEP_THREADS;
    bool worthwhile = !self->may_persist && self->engine.diagnostics.tile_atoms == 0 &&
                      self->system.tiles.locals / over > 0.8 * md_tiling_locals(ONE_STEP_THREADS);
    return worthwhile ? over : 0;
}

/* Some atom has too many neighbours for any tile. Shorter lists may still do, for a while. */
static bool shorten_lists(md_cuda *self) {
    md_list_criterion *criterion = &self->system.criterion;
    if (self->wide_margin > 0.02)
        self->wide_margin /= 2;
    else if (criterion->skin > 0.2)
        criterion->skin /= 2;
    else
        return false;
    return true;
}

/* Repeats the build until everything fits. */
static md_status build(md_cuda *self, const md_extent *extent, md_error *error) {
    md_gpu_system *system = &self->system;
    const md_gpu_build_stats *build_stats = &self->host->build_stats;
    MD_TRY(sort_into_tiles(self, extent, error));
    for (;;) {
        MD_TRY(build_tile_tables(self, extent, error));
        if (md_list_criterion_relax(&system->criterion, (int64_t)build_stats->listed,
                                    (int64_t)build_stats->near))
            continue;
        double over = fmax(excess(self), excess_over_usual(self));
        if (build_stats->inner > MD_MAX_BONDS || (over > 1 && system->tiles.locals == 1)) {
            if (!shorten_lists(self))
                return md_backend_neighbor_overflow(self->base.step, error);
        } else if (over > 1) {
            size_tiles(&system->tiles, max_int((int)(0.96 * system->tiles.locals / over), 1),
                       system->count);
            MD_TRY(sort_into_tiles(self, extent, error));
        } else if (!grow_tables(&system->tiles, build_stats)) {
            return MD_OK;
        }
    }
}

/* A little less than the time, in fs, in which a free atom exceeds both its displacement limit
 * and the list criterion. */
static double free_flight(const md_gpu_system *system, double displacement_limit,
                          const double atom_velocity[3]) {
    const md_list_criterion *criterion = &system->criterion;
    double velocity[3];
    for (int c = 0; c < 3; c++)
        velocity[c] = atom_velocity[c] - system->centre_velocity[c];
    double by_criterion = criterion->skin / 2 / sqrt(md_list_criterion_norm2(criterion, velocity));
    return 0.95 * fmax(by_criterion, displacement_limit / md_norm(velocity));
}

/* The limits allow only for the bonds' range, so a run with an interlayer force has none. */
static md_status set_escaped_limits(md_cuda *self, const md_extent *extent, md_error *error) {
    const md_gpu_build_stats *build_stats = &self->host->build_stats;
    self->time_left = INFINITY;
    if (build_stats->escaped == 0 || build_stats->escaped > MD_MAX_ESCAPED ||
        self->system.interlayer.table)
        return MD_OK;
    md_escaped_atoms escaped_atoms = {.count = build_stats->escaped};
    memcpy(escaped_atoms.coordinate, build_stats->escaped_coordinate,
           sizeof escaped_atoms.coordinate);
    for (int k = 0; k < 3; k++) {
        escaped_atoms.low[k] = build_stats->low[k];
        escaped_atoms.high[k] = build_stats->high[k];
    }
    md_gpu_displacement_limits limits = {.count = escaped_atoms.count};
    for (int k = 0; k < escaped_atoms.count; k++) {
        double displacement_limit = md_list_criterion_displacement_limit(
                                        &self->system.criterion, extent, &escaped_atoms, k) -
                                    0.01;
        limits.atom[k] = build_stats->escaped_atom[k];
        limits.displacement_limit[k] =
            (uint8_t)fmax(0, fmin(displacement_limit, LARGEST_DISPLACEMENT_LIMIT));
        self->time_left =
            fmin(self->time_left, free_flight(&self->system, limits.displacement_limit[k],
                                              build_stats->escaped_velocity[k]));
    }
    MD_CUDA_TRY(self->kernels->set_displacement_limits(&self->system, &limits));
    return MD_OK;
}

static md_status build_tiles(md_cuda *self, const md_extent *extent, bool resize, md_error *error) {
    if (resize)
        size_tiles(&self->system.tiles, choose_local_count(self), self->system.count);
    MD_TRY(build(self, extent, error));
    return set_escaped_limits(self, extent, error);
}

/* For a force that runs without tiles. To the sort, its clusters are small tiles. */
static md_status build_clusters(md_cuda *self, const md_extent *extent, bool sorts,
                                md_error *error) {
    self->time_left = INFINITY;
    size_tiles(&self->system.tiles, self->fused ? UNTILED_BLOCK : MD_GPU_CLUSTER,
               self->system.count);
    MD_TRY(sorts ? sort_into_tiles(self, extent, error) : reorder(self, extent, NULL, error));
    return md_cuda_build_unfused_lists(self, extent, error);
}

/* The persistent kernel needs a thread for each halo atom, and room for all blocks at once. */
md_status md_cuda_choose_launches(md_cuda *self, md_error *error) {
    md_gpu_system persistent = self->system;
    persistent.tiles.threads =
        max_int(persistent.tiles.threads, round_up(persistent.tiles.halo_count, 32));
    self->base.many_steps = false;
    if (!self->may_persist || !self->tiled || self->system.features.groups.pressures > 0 ||
        persistent.tiles.threads > persistent.tiles.table[MD_GPU_CENTRAL_ATOMS].stride)
        return MD_OK;
    int blocks = 0;
    MD_CUDA_TRY(self->stepper->many_steps_blocks(&persistent, &blocks));
    self->base.many_steps = persistent.tiles.count <= blocks * self->system.multiprocessors;
    if (self->base.many_steps)
        self->system = persistent;
    return MD_OK;
}

md_status md_cuda_rebuild(md_cuda *self, bool resize_tiles, md_error *error) {
    MD_TRY(md_backend_check_stretch(&self->base, error));
    self->system.minimum_stretch = md_backend_minimum_stretch(&self->base);
    self->system.criterion.cutoff = self->system.cutoff / self->system.minimum_stretch;
    if (md_cuda_is_untiled(self) && !md_cuda_can_leave_tiles(self)) {
        md_cuda_use_tiles(self, true);
        resize_tiles = true;
    }
    bool sorts = self->builds_until_sort-- == 0;
    md_extent *extent = &self->extent;
    if (sorts) {
        self->builds_until_sort = md_cuda_is_untiled(self) ? UNTILED_BUILDS_PER_SORT - 1 : 0;
        MD_TRY(measure_extent(self, extent, error));
    }
    md_list_criterion_fit(&self->system.criterion, extent, self->base.list_builds);
    MD_TRY(self->tiled ? build_tiles(self, extent, resize_tiles, error)
                       : build_clusters(self, extent, sorts, error));
    if (self->system.pairs.table)
        MD_TRY(md_cuda_build_pair_list(self, extent, error));
    if (self->system.interlayer.table)
        MD_TRY(md_cuda_build_interlayer_lists(self, extent, error));
    self->base.list_builds++;
    self->lifetime = self->base.step > self->built_at ? self->base.step - self->built_at : 0;
    self->built_at = self->base.step;
    return md_cuda_choose_launches(self, error);
}
