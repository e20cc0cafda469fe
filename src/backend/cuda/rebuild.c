/* Builds the lists on the device. The host only plans, from a sample and a census. */
#include "backend/cuda/context.h"

#include "backend/cuda/tiling.h"

#include <string.h>

enum {
    STREAMING_SITES = 256, /* a tile's size when each launch takes one step */
    FEWEST_OWN = 48,       /* under this, spreading over more multiprocessors gains nothing */
    LONGEST_LEASH = 100,   /* angstrom: one more move must not reach 128 */
};

static int max_int(int a, int b) {
    return a > b ? a : b;
}

static int round_up(int value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Tiles that are to stay resident are shared out evenly among the multiprocessors, with those of
 * the systems that run beside this one. */
static int plan_own(const md_cuda *self) {
    if (self->engine.diagnostics.tile_atoms > 0)
        return (int)self->engine.diagnostics.tile_atoms;
    if (!self->may_reside)
        return md_tiling_own(STREAMING_SITES);
    const md_gpu_system *system = &self->system;
    int fewest = (system->count - 1) / md_tiling_own(MD_GPU_MAX_SITES) + 1;
    int tiles = round_up(fewest * system->sharing, system->multiprocessors) / system->sharing;
    return max_int(round_up(self->system.count, tiles) / tiles, FEWEST_OWN);
}

/* Also sets the first guess at the capacities, for a sheet. */
static void size_tiles(md_gpu_tiles *tiles, int own, int atoms) {
    int ring = md_tiling_sites(own) - own;
    tiles->own = own;
    tiles->count = (atoms - 1) / own + 1;
    md_gpu_table *table = tiles->table;
    table[MD_GPU_SITES].stride = (int)fmin(round_up(own + 2 * ring, 32), MD_GPU_MAX_SITES);
    table[MD_GPU_LINKS].stride = round_up(3 * (own + ring) + 32, 32);
    table[MD_GPU_SPARES].stride = 32;
    table[MD_GPU_HALO].stride = round_up(4 * ring, 32);
    table[MD_GPU_WATCHES].stride = round_up(5 * own + 64, 32);
}

static md_status reserve_tables(md_cuda *self, md_error *error) {
    md_gpu_tiles *tiles = &self->system.tiles;
    size_t count = (size_t)tiles->count;
    MD_TRY(md_cuda_reserve(self, MD_BUFFER_TILES, count * sizeof *tiles->tile, error));
    tiles->tile = self->buffers[MD_BUFFER_TILES].data;
    for (int t = 0; t < MD_GPU_TABLES; t++) {
        md_buffer_id id = (md_buffer_id)(MD_BUFFER_TILE_TABLES + t);
        size_t entry_bytes = t == MD_GPU_SITES || t == MD_GPU_HALO ? 8 : 4;
        MD_TRY(
            md_cuda_reserve(self, id, count * (size_t)tiles->table[t].stride * entry_bytes, error));
        tiles->table[t].data = self->buffers[id].data;
    }
    return MD_OK;
}

static md_status measure_shape(md_cuda *self, md_shape *shape, md_error *error) {
    MD_CUDA_TRY(self->kernels->sample(&self->system, self->device->samples));
    MD_TRY(md_cuda_download(self, self->host->samples, self->device->samples,
                            sizeof self->host->samples, error));
    *shape = md_shape_measure(&self->system.cell, self->host->samples);
    return MD_OK;
}

static md_bins bins_for(const md_cuda *self, const md_shape *shape) {
    size_t count = (size_t)self->system.count;
    double *scratch = (void *)self->spare_record;
    md_bins bins = {.position = {scratch, scratch + count, scratch + 2 * count},
                    .next = (void *)(scratch + 3 * count),
                    .head = self->buffers[MD_BUFFER_BUCKETS].data};
    md_bins_lay_out(&bins, shape, &self->system.rule, self->system.count);
    return bins;
}

static md_status sort_into_tiles(md_cuda *self, const md_shape *shape, md_error *error) {
    md_gpu_system *system = &self->system;
    md_bins bins = bins_for(self, shape);
    md_gpu_sort_pass passes[3];
    int count = md_tiling_passes(shape, system->tiles.count, passes);
    for (int p = 0; p < count; p++) {
        md_buffer workspace = self->buffers[MD_BUFFER_SORT_WORKSPACE];
        MD_CUDA_TRY(self->kernels->make_keys(system, &bins, passes[p], p ? self->values[0] : NULL,
                                             self->keys[0], self->values[0]));
        MD_CUDA_TRY(md_gpu_sort(self->keys, self->values, system->count,
                                md_tiling_key_bits(&passes[p]), workspace.data, &workspace.bytes,
                                system->stream));
    }

    md_gpu_anchor *anchor = self->spare_anchor;
    md_gpu_record *record = self->spare_record;
    MD_CUDA_TRY(self->kernels->reorder(system, &bins, self->values[0], anchor, record));
    self->spare_anchor = system->anchor;
    self->spare_record = system->record;
    system->anchor = anchor;
    system->record = record;
    md_gpu_system_pass(system, 0);
    memset(system->drift, 0, sizeof system->drift);
    return MD_OK;
}

static md_status take_census(md_cuda *self, const md_shape *shape, md_error *error) {
    md_gpu_system *system = &self->system;
    md_gpu_census *census = &self->host->census, *on_device = &self->device->census;
    md_bins bins = bins_for(self, shape);
    *census = (md_gpu_census){.low = {INT32_MAX, INT32_MAX, INT32_MAX},
                              .high = {INT32_MIN, INT32_MIN, INT32_MIN}};
    MD_TRY(reserve_tables(self, error));
    MD_TRY(md_cuda_upload(self, on_device, census, sizeof *census, error));
    MD_CUDA_TRY(self->kernels->fill_bins(system, &bins));
    MD_CUDA_TRY(self->kernels->build_tiles(system, &bins, self->wide_margin, on_device));
    MD_TRY(md_cuda_download(self, census, on_device, sizeof *census, error));
    system->tiles.threads = round_up(census->entries[MD_GPU_SITES], 32);
    system->tiles.halo_count = census->entries[MD_GPU_HALO];
    system->tiles.places = census->places;
    return MD_OK;
}

static bool grow_tables(md_gpu_tiles *tiles, const md_gpu_census *census) {
    bool grown = false;
    for (int t = 0; t < MD_GPU_TABLES; t++) {
        int needed = census->entries[t], roomy = round_up(needed + needed / 8, 32);
        if (needed > tiles->table[t].stride) {
            tiles->table[t].stride = t == MD_GPU_SITES ? (int)fmin(roomy, MD_GPU_MAX_SITES) : roomy;
            grown = true;
        }
    }
    return grown;
}

/* By how much the largest tile is over the limits of a block: at most 1 if it fits. */
static double excess(const md_cuda *self) {
    const md_gpu_census *census = &self->host->census;
    md_gpu_system empty = {0};
    double fixed = (double)self->kernels->shared_bytes(&empty);
    double shared =
        ((double)self->kernels->shared_bytes(&self->system) - fixed) / (MD_GPU_MAX_SHARED - fixed);
    double slots = census->slots > self->kernels->max_slots ? 1.3 : 0; /* counting stops there */
    double places = (double)census->places / MD_GPU_MAX_PLACES;
    double sites = (double)census->entries[MD_GPU_SITES] / MD_GPU_MAX_SITES;
    return fmax(fmax(shared, slots), fmax(places, sites));
}

/* Some atom has too many neighbours for any tile. Shorter lists may still do, for a while. */
static bool shorten_lists(md_cuda *self) {
    md_list_rule *rule = &self->system.rule;
    if (self->wide_margin > 0.02)
        self->wide_margin /= 2;
    else if (rule->skin > 0.2)
        rule->skin /= 2;
    else
        return false;
    return true;
}

/* Repeats the build until everything fits. */
static md_status build(md_cuda *self, const md_shape *shape, md_error *error) {
    md_gpu_system *system = &self->system;
    const md_gpu_census *census = &self->host->census;
    MD_TRY(sort_into_tiles(self, shape, error));
    for (;;) {
        MD_TRY(take_census(self, shape, error));
        if (md_list_rule_relax(&system->rule, (int64_t)census->listed, (int64_t)census->near))
            continue;
        double over = excess(self);
        if (census->links > MD_MAX_BONDS || (over > 1 && system->tiles.own == 1)) {
            if (!shorten_lists(self))
                return md_backend_overcrowded(self->base.step, error);
        } else if (over > 1) {
            size_tiles(&system->tiles, max_int((int)(0.96 * system->tiles.own / over), 1),
                       system->count);
            MD_TRY(sort_into_tiles(self, shape, error));
        } else if (!grow_tables(&system->tiles, census)) {
            return MD_OK;
        }
    }
}

/* A little less than the time in which a free atom outruns both its leash and the rule. */
static double free_flight(const md_gpu_system *system, double leash, const double own_velocity[3]) {
    const md_list_rule *rule = &system->rule;
    double velocity[3];
    for (int c = 0; c < 3; c++)
        velocity[c] = own_velocity[c] - system->drift_velocity[c];
    double by_rule = rule->skin / 2 / sqrt(md_list_rule_norm2(rule, velocity));
    return 0.95 * fmax(by_rule, leash / md_norm(velocity));
}

static md_status lengthen_leashes(md_cuda *self, const md_shape *shape, md_error *error) {
    const md_gpu_census *census = &self->host->census;
    self->time_left = INFINITY;
    if (census->unlinked == 0 || census->unlinked > MD_MAX_STRAYS)
        return MD_OK;
    md_strays strays = {.count = census->unlinked};
    memcpy(strays.coordinate, census->stray_coordinate, sizeof strays.coordinate);
    for (int k = 0; k < 3; k++) {
        strays.low[k] = census->low[k];
        strays.high[k] = census->high[k];
    }
    md_gpu_leashes leashes = {.count = strays.count};
    for (int k = 0; k < strays.count; k++) {
        double leash = md_list_rule_stray_leash(&self->system.rule, shape, &strays, k) - 0.01;
        leashes.atom[k] = census->stray_atom[k];
        leashes.leash[k] = (uint8_t)fmax(0, fmin(leash, LONGEST_LEASH));
        self->time_left = fmin(self->time_left, free_flight(&self->system, leashes.leash[k],
                                                            census->stray_velocity[k]));
    }
    MD_CUDA_TRY(self->kernels->set_leashes(&self->system, &leashes));
    return MD_OK;
}

/* Many steps in a launch need a thread for each halo atom, and room for all blocks at once. */
md_status md_cuda_choose_launches(md_cuda *self, md_error *error) {
    md_gpu_system resident = self->system;
    resident.tiles.threads =
        max_int(resident.tiles.threads, round_up(resident.tiles.halo_count, 32));
    self->base.many_steps = false;
    if (!self->may_reside || resident.tiles.threads > resident.tiles.table[MD_GPU_SITES].stride)
        return MD_OK;
    int blocks = 0;
    MD_CUDA_TRY(self->stepper->many_steps_blocks(&resident, &blocks));
    self->base.many_steps = resident.tiles.count <= blocks * self->system.multiprocessors;
    if (self->base.many_steps)
        self->system = resident;
    return MD_OK;
}

md_status md_cuda_rebuild(md_cuda *self, bool replan, md_error *error) {
    MD_TRY(md_backend_check_stretch(&self->base, error));
    self->system.stretch_floor = md_backend_stretch_floor(&self->base);
    self->system.rule.cutoff = self->system.cutoff / self->system.stretch_floor;
    md_shape shape;
    MD_TRY(measure_shape(self, &shape, error));
    md_list_rule_fit(&self->system.rule, &shape, self->base.list_builds);
    if (replan)
        size_tiles(&self->system.tiles, plan_own(self), self->system.count);
    MD_TRY(build(self, &shape, error));
    MD_TRY(lengthen_leashes(self, &shape, error));
    self->base.list_builds++;
    self->lifetime = self->base.step > self->built_at ? self->base.step - self->built_at : 0;
    self->built_at = self->base.step;
    return md_cuda_choose_launches(self, error);
}
