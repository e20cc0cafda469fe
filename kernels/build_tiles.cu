// The second half of a list build: each block writes its tile's tables. What does not fit is
// counted but not stored, and the census tells the host to grow the tables or shrink the tiles.
#include "tile_search.cuh"

namespace MD_PRECISION {

// For md_list_rule_stray_leash.
static __device__ void note_place(const job &j, builder &b, int atom, bool linked) {
    double r[3];
    md_gather(j.bins.position, atom, r);
    int stray = linked ? MD_MAX_STRAYS : atomicAdd(&j.census->unlinked, 1);
    if (stray < MD_MAX_STRAYS)
        j.census->stray_atom[stray] = atom;
    for (int k = 0; k < 3; k++) {
        double coordinate = md_bins_coordinate(&j.bins, k, r);
        if (stray < MD_MAX_STRAYS) {
            j.census->stray_coordinate[stray][k] = coordinate;
            j.census->stray_velocity[stray][k] =
                static_cast<const md_real *>(j.system.state.velocity[k])[atom];
        }
        if (linked && !j.system.cell.periodic[k]) {
            atomicMin(&b.low[k], int(floor(coordinate)));
            atomicMax(&b.high[k], int(ceil(coordinate)));
        }
    }
}

static __device__ void report(const job &j, const builder &b, const int entries[MD_GPU_TABLES]) {
    md_gpu_census *census = j.census;
    for (int table = 0; table < MD_GPU_TABLES; table++)
        atomicMax(&census->entries[table], entries[table]);
    atomicMax(&census->slots, b.slots);
    atomicMax(&census->places, b.places);
    atomicMax(&census->links, b.links);
    atomicAdd(&census->listed, static_cast<unsigned long long>(b.listed));
    atomicAdd(&census->near, static_cast<unsigned long long>(b.near));
    for (int k = 0; k < 3; k++) {
        atomicMin(&census->low[k], b.low[k]);
        atomicMax(&census->high[k], b.high[k]);
    }
}

static __device__ void write_halo(const job &j, const builder &b) {
    const md_gpu_tiles &tiles = j.system.tiles;
    for (int h = threadIdx.x; h < tiles.table[MD_GPU_HALO].stride; h += blockDim.x) {
        md_gpu_halo halo = {-1, 0};
        if (b.own + h < b.slots) {
            unsigned long long key = b.key[b.cell[b.own + h]];
            halo.atom = int(key & 0xffffffff);
            halo.code = uint32_t(key >> 32) | j.system.anchor[halo.atom].species << SPECIES_SHIFT;
            if (tiles.exported)
                tiles.exported[halo.atom] = 1;
        }
        halo_of_tile(tiles)[h] = halo;
    }
}

static __device__ void write_watches(const md_gpu_tiles &tiles, const builder &b) {
    uint32_t *watches = watches_of_tile(tiles);
    int count = b.entries[MD_GPU_WATCHES];
    for (int k = threadIdx.x; k < count; k += blockDim.x) {
        uint32_t pair = (watches[k] & 0xffff0000) | slot_of_handle(b, watches[k] & 0xffff);
        watches[k] = pair;
        for (int pad = k + 1; k + 1 == count && pad % 4 != 0; pad++)
            watches[pad] = pair;
    }
}

static __device__ void claim_entries(builder &b, link_list &links) {
    int spares = max(links.count - 3, 0);
    atomicMax(&b.links, links.count);
    links.first = atomicAdd(&b.entries[MD_GPU_LINKS], links.count);
    links.first_spare = atomicAdd(&b.entries[MD_GPU_SPARES], spares);
    links.first_place = atomicAdd(&b.places, threadIdx.x < b.own ? spares : 0);
}

static __device__ bool is_main(const link_list &links, int k) {
    int shorter = 0;
    for (int other = 0; other < links.count; other++) {
        float difference = links.found[other].length2 - links.found[k].length2;
        shorter += difference < 0 || (difference == 0 && other < k);
    }
    return shorter < 3;
}

// Writes the site's links and spares with what this end knows.
static __device__ void write_near_ends(const md_gpu_tiles &tiles, const builder &b,
                                       const link_list &links) {
    int me = threadIdx.x, mains = 0;
    sites_of_tile(tiles)[me] = site::with(links.first, links.count);
    for (int k = 0; k < links.count; k++) {
        int slot = slot_of_handle(b, links.found[k].handle), spare = k - mains;
        bool main = is_main(links, k);
        int here = main ? 3 * me + mains++ : links.first_place + spare;
        if (!main)
            spares_of_tile(tiles)[links.first_spare + spare] = me << 16 | slot;
        links_of_tile(tiles)[links.first + k] =
            link::to(slot, me < b.own ? here : NO_PLACE, NO_PLACE);
    }
}

// The place of the link to this thread's site in the inbox of an own atom.
static __device__ int place_at(const md_gpu_tiles &tiles, int slot) {
    const link *back = links_of_tile(tiles) + sites_of_tile(tiles)[slot].first();
    while (back->slot() != threadIdx.x)
        back++;
    return back->here();
}

static __device__ void write_links(const md_gpu_tiles &tiles, const builder &b, link_list &links) {
    write_near_ends(tiles, b, links);
    __syncthreads(); // every site's links are written, for their far ends to find

    link *own_links = links_of_tile(tiles) + links.first;
    site s = site::with(links.first, links.count);
    int mains = 0;
    for (int k = 0; k < links.count; k++) {
        int slot = own_links[k].slot(), there = slot < b.own ? place_at(tiles, slot) : NO_PLACE;
        links.found[k].handle = link::to(slot, own_links[k].here(), there).bits;
        if (is_main(links, k))
            s.set_main(mains++, slot, there < 3 * b.own ? there % 3 : NO_RANK);
    }
    while (mains < 3)
        s.set_main(mains++, 0, NO_RANK);
    __syncthreads(); // all far ends are found before any entry changes

    sites_of_tile(tiles)[threadIdx.x] = s;
    for (int k = 0; k < links.count; k++)
        own_links[k] = {links.found[k].handle};
}

static __device__ void reset(builder &b, const md_gpu_system &system) {
    for (int cell = threadIdx.x; cell < SET_SIZE; cell += blockDim.x)
        b.key[cell] = VACANT;
    if (threadIdx.x == 0) {
        b.first = first_atom(system.tiles);
        b.own = b.slots = own_count(system.tiles, system.count);
        b.places = 3 * b.own;
        b.links = b.listed = b.near = 0;
        for (int &entries : b.entries)
            entries = 0;
        for (int k = 0; k < 3; k++) {
            b.low[k] = INT32_MAX;
            b.high[k] = INT32_MIN;
        }
    }
}

static __global__ void __launch_bounds__(MD_GPU_MAX_SITES, 2)
    build_kernel(const __grid_constant__ job j) {
    __shared__ builder b;
    const md_gpu_tiles &tiles = j.system.tiles;
    int me = threadIdx.x;
    reset(b, j.system);
    __syncthreads(); // the set is empty

    bool owner = me < b.own;
    centre c = {b.first + (owner ? me : 0)};
    link_list links;
    links.count = 0;
    search_around(j, b, c, !owner, links);
    if (owner)
        note_place(j, b, c.atom, links.count > 0);
    __syncthreads(); // ring 1 is complete

    int sites = b.slots;
    if (!owner && me < sites) {
        unsigned long long key = b.key[b.cell[me]];
        c.atom = int(key & 0xffffffff);
        for (int k = 0; k < 3; k++)
            c.image[k] = unpack_image(uint32_t(key >> 32), k);
    }
    __syncthreads(); // all have read the count and their ring-1 atom, before the set grows again

    c.watching = owner;
    search_around(j, b, c, me >= sites, links);
    atomicAdd(&b.listed, c.listed);
    atomicAdd(&b.near, c.near);
    claim_entries(b, links);
    __syncthreads(); // the halo and all counts are complete

    int entries[MD_GPU_TABLES];
    bool fits = b.slots <= MAX_SLOTS && b.places <= MD_GPU_MAX_PLACES && b.links <= MD_MAX_BONDS;
    for (int table = 0; table < MD_GPU_TABLES; table++) {
        entries[table] = table == MD_GPU_SITES  ? sites
                         : table == MD_GPU_HALO ? b.slots - b.own
                                                : b.entries[table];
        fits &= entries[table] <= tiles.table[table].stride;
    }
    if (me == 0) {
        report(j, b, entries);
        tiles.tile[blockIdx.x] = {uint16_t(sites), uint16_t(entries[MD_GPU_SPARES]),
                                  entries[MD_GPU_WATCHES]};
    }
    if (!fits)
        return; // the same answer in every thread
    write_halo(j, b);
    write_watches(tiles, b);
    write_links(tiles, b, links);
}

cudaError_t build_tiles(const md_gpu_system *system, const md_bins *bins, double wide_margin,
                        md_gpu_census *census) {
    const md_gpu_tiles &tiles = system->tiles;
    if (tiles.exported)
        cudaMemsetAsync(tiles.exported, 0, system->count, system->stream);
    double cutoff = system->rule.cutoff, narrow_margin = fmin(MD_GPU_NARROW_MARGIN, wide_margin);
    job j = {*system, *bins, pow(cutoff + narrow_margin, 2), pow(cutoff + wide_margin, 2), census};
    build_kernel<<<tiles.count, tiles.table[MD_GPU_SITES].stride, 0, system->stream>>>(j);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
