// The second half of a list build: each block writes its tile's tables. What does not fit is
// counted but not stored, and the build statistics tell the host to grow the tables or shrink the
// tiles.
#include "tile_search.cuh"

namespace MD_PRECISION {

// Records an atom with an empty inner list as escaped, and adds any other atom to the range of
// coordinates. md_list_criterion_displacement_limit needs both.
static __device__ void record_coordinates(const job &j, builder &b, int atom, bool has_neighbors) {
    double r[3];
    md_gather(j.bins.position, atom, r);
    int escaped = has_neighbors ? MD_MAX_ESCAPED : atomicAdd(&j.build_stats->escaped, 1);
    if (escaped < MD_MAX_ESCAPED)
        j.build_stats->escaped_atom[escaped] = atom;
    for (int k = 0; k < 3; k++) {
        double coordinate = md_bins_coordinate(&j.bins, k, r);
        if (escaped < MD_MAX_ESCAPED) {
            j.build_stats->escaped_coordinate[escaped][k] = coordinate;
            j.build_stats->escaped_velocity[escaped][k] =
                static_cast<const md_real *>(j.system.state.velocity[k])[atom];
        }
        if (has_neighbors && !j.system.cell.periodic[k]) {
            atomicMin(&b.low[k], int(floor(coordinate)));
            atomicMax(&b.high[k], int(ceil(coordinate)));
        }
    }
}

static __device__ void report(const job &j, const builder &b, const int entries[MD_GPU_TABLES]) {
    md_gpu_build_stats *build_stats = j.build_stats;
    for (int table = 0; table < MD_GPU_TABLES; table++)
        atomicMax(&build_stats->entries[table], entries[table]);
    atomicMax(&build_stats->slots, b.slots);
    atomicMax(&build_stats->partial_forces, b.partial_forces);
    atomicMax(&build_stats->inner, b.inner);
    atomicAdd(&build_stats->listed, static_cast<unsigned long long>(b.listed));
    atomicAdd(&build_stats->near, static_cast<unsigned long long>(b.near));
    atomicAdd(&build_stats->extras, static_cast<unsigned long long>(entries[MD_GPU_EXTRAS]));
    for (int k = 0; k < 3; k++) {
        atomicMin(&build_stats->low[k], b.low[k]);
        atomicMax(&build_stats->high[k], b.high[k]);
    }
}

static __device__ void write_halo(const job &j, const builder &b) {
    const md_gpu_tiles &tiles = j.system.tiles;
    for (int h = threadIdx.x; h < tiles.table[MD_GPU_HALO].stride; h += blockDim.x) {
        md_gpu_halo halo = {-1, 0};
        if (b.locals + h < b.slots) {
            unsigned long long key = b.key[b.cell[b.locals + h]];
            halo.atom = int(key & 0xffffffff);
            halo.code = uint32_t(key >> 32) | j.system.info[halo.atom].species << SPECIES_SHIFT;
            if (tiles.exported)
                tiles.exported[halo.atom] = 1;
        }
        halo_of_tile(tiles)[h] = halo;
    }
}

static __device__ void write_outer_pairs(const md_gpu_tiles &tiles, const builder &b) {
    uint32_t *outer_pairs = outer_pairs_of_tile(tiles);
    int count = b.entries[MD_GPU_OUTER_PAIRS];
    for (int k = threadIdx.x; k < count; k += blockDim.x) {
        uint32_t pair = (outer_pairs[k] & 0xffff0000) | slot_of_handle(b, outer_pairs[k] & 0xffff);
        outer_pairs[k] = pair;
        for (int pad = k + 1; k + 1 == count && pad % 4 != 0; pad++)
            outer_pairs[pad] = pair;
    }
}

static __device__ void claim_entries(builder &b, found_list &inner) {
    int extras = max(inner.count - 3, 0);
    atomicMax(&b.inner, inner.count);
    inner.first = atomicAdd(&b.entries[MD_GPU_INNER_LIST], inner.count);
    inner.first_extra = atomicAdd(&b.entries[MD_GPU_EXTRAS], extras);
    inner.first_index = atomicAdd(&b.partial_forces, threadIdx.x < b.locals ? extras : 0);
}

static __device__ bool is_nearest(const found_list &inner, int k) {
    int shorter = 0;
    for (int other = 0; other < inner.count; other++) {
        float difference = inner.found[other].length2 - inner.found[k].length2;
        shorter += difference < 0 || (difference == 0 && other < k);
    }
    return shorter < 3;
}

// Writes the central atom's inner list and extra neighbours, without the partial-force indices of
// the other ends, which are not known yet.
static __device__ void write_near_ends(const md_gpu_tiles &tiles, const builder &b,
                                       const found_list &inner) {
    int me = threadIdx.x, nearest_count = 0;
    central_atoms_of_tile(tiles)[me] = central_atom::with(inner.first, inner.count);
    for (int k = 0; k < inner.count; k++) {
        int slot = slot_of_handle(b, inner.found[k].handle), extra = k - nearest_count;
        bool nearest = is_nearest(inner, k);
        int here = nearest ? 3 * me + nearest_count++ : inner.first_index + extra;
        if (!nearest)
            extras_of_tile(tiles)[inner.first_extra + extra] = me << 16 | slot;
        inner_list_of_tile(tiles)[inner.first + k] =
            inner_entry::to(slot, me < b.locals ? here : NO_INDEX, NO_INDEX);
    }
}

// The index at which the local atom in `slot` gathers the partial force of this thread's atom.
static __device__ int index_at(const md_gpu_tiles &tiles, int slot) {
    const inner_entry *back =
        inner_list_of_tile(tiles) + central_atoms_of_tile(tiles)[slot].first();
    while (back->slot() != threadIdx.x)
        back++;
    return back->here();
}

static __device__ void write_inner_list(const md_gpu_tiles &tiles, const builder &b,
                                        found_list &inner) {
    write_near_ends(tiles, b, inner);
    __syncthreads(); // every inner list is written, so that the neighbours can search it

    inner_entry *atom_entries = inner_list_of_tile(tiles) + inner.first;
    central_atom central = central_atom::with(inner.first, inner.count);
    int nearest_count = 0;
    for (int k = 0; k < inner.count; k++) {
        int slot = atom_entries[k].slot(),
            there = slot < b.locals ? index_at(tiles, slot) : NO_INDEX;
        inner.found[k].handle = inner_entry::to(slot, atom_entries[k].here(), there).bits;
        if (is_nearest(inner, k))
            central.set_nearest(nearest_count++, slot, there < 3 * b.locals ? there % 3 : NO_RANK);
    }
    while (nearest_count < 3)
        central.set_nearest(nearest_count++, 0, NO_RANK);
    __syncthreads(); // all searches are over before any entry changes

    central_atoms_of_tile(tiles)[threadIdx.x] = central;
    for (int k = 0; k < inner.count; k++)
        atom_entries[k] = {inner.found[k].handle};
}

static __device__ void reset(builder &b, const md_gpu_system &system) {
    for (int cell = threadIdx.x; cell < SET_SIZE; cell += blockDim.x)
        b.key[cell] = VACANT;
    if (threadIdx.x == 0) {
        b.first = first_atom(system.tiles);
        b.locals = b.slots = local_count(system.tiles, system.count);
        b.partial_forces = 3 * b.locals;
        b.inner = b.listed = b.near = 0;
        for (int &entries : b.entries)
            entries = 0;
        for (int k = 0; k < 3; k++) {
            b.low[k] = INT32_MAX;
            b.high[k] = INT32_MIN;
        }
    }
}

static __global__ void __launch_bounds__(MD_GPU_MAX_THREADS, 2)
    build_kernel(const __grid_constant__ job j) {
    __shared__ builder b;
    const md_gpu_tiles &tiles = j.system.tiles;
    int me = threadIdx.x;
    reset(b, j.system);
    __syncthreads(); // the set is empty

    bool is_local = me < b.locals;
    centre c = {b.first + (is_local ? me : 0)};
    found_list inner;
    inner.count = 0;
    search_around(j, b, c, !is_local, inner);
    if (is_local)
        record_coordinates(j, b, c.atom, inner.count > 0);
    __syncthreads(); // the first halo shell is complete

    int central_atoms = b.slots;
    if (!is_local && me < central_atoms) {
        unsigned long long key = b.key[b.cell[me]];
        c.atom = int(key & 0xffffffff);
        for (int k = 0; k < 3; k++)
            c.image[k] = unpack_image(uint32_t(key >> 32), k);
    }
    __syncthreads(); // all have read the count and their halo atom, before the set grows again

    c.for_outer_list = is_local;
    search_around(j, b, c, me >= central_atoms, inner);
    atomicAdd(&b.listed, c.listed);
    atomicAdd(&b.near, c.near);
    claim_entries(b, inner);
    __syncthreads(); // the halo and all counts are complete

    int entries[MD_GPU_TABLES];
    bool fits = b.slots <= MAX_SLOTS && b.partial_forces <= MD_GPU_MAX_PARTIAL_FORCES &&
                b.inner <= MD_MAX_BONDS;
    for (int table = 0; table < MD_GPU_TABLES; table++) {
        entries[table] = table == MD_GPU_CENTRAL_ATOMS ? central_atoms
                         : table == MD_GPU_HALO        ? b.slots - b.locals
                                                       : b.entries[table];
        fits &= entries[table] <= tiles.table[table].stride;
    }
    if (me == 0) {
        report(j, b, entries);
        tiles.tile[blockIdx.x] = {uint16_t(central_atoms), uint16_t(entries[MD_GPU_EXTRAS]),
                                  entries[MD_GPU_OUTER_PAIRS]};
    }
    if (!fits)
        return; // the same answer in every thread
    write_halo(j, b);
    write_outer_pairs(tiles, b);
    write_inner_list(tiles, b, inner);
}

cudaError_t build_tiles(const md_gpu_system *system, const md_bins *bins, double wide_margin,
                        md_gpu_build_stats *build_stats) {
    const md_gpu_tiles &tiles = system->tiles;
    if (tiles.exported)
        cudaMemsetAsync(tiles.exported, 0, system->count, system->stream);
    double cutoff = system->criterion.cutoff,
           narrow_margin = fmin(MD_GPU_NARROW_MARGIN, wide_margin);
    job j = {*system, *bins, pow(cutoff + narrow_margin, 2), pow(cutoff + wide_margin, 2),
             build_stats};
    build_kernel<<<tiles.count, tiles.table[MD_GPU_CENTRAL_ATOMS].stride, 0, system->stream>>>(j);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
