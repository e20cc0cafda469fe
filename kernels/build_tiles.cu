// The second half of a list build. Each block searches the bins for its tile's links, watched pairs
// and halo, and numbers the halo through a hash set in shared memory. What does not fit is counted
// but not stored, and the census tells the host to grow the tables or shrink the tiles.
//
// Slot numbers depend on the order in which threads happen to run. No result does: a site's links
// are sorted by the neighbour's id and image.
#include "tile_tables.cuh"

namespace MD_PRECISION {

constexpr int SET_BITS = SLOT_BITS + 1, SET_SIZE = 1 << SET_BITS;
constexpr unsigned long long VACANT = ~0ULL;

// Until the slots are settled, an atom is known by a handle: its cell in the set, or SET_SIZE
// plus its slot if the tile owns it.
struct builder {
    unsigned long long key[SET_SIZE]; // image << 32 | atom
    uint16_t slot[SET_SIZE];
    uint16_t cell[MAX_SLOTS]; // of the set, by slot
    int first, own, slots, places, links, listed, near;
    int entries[MD_GPU_TABLES];
    int low[3], high[3];
};

struct found_link {
    uint64_t order; // id, then image
    float length2;
    uint32_t handle;
};

struct link_list {
    int count;
    found_link found[MD_MAX_BONDS];
    int first, first_spare, first_place; // its share of the tile's links, spares and inbox
};

struct job {
    md_gpu_system system;
    md_bins bins;
    double narrow2, wide2; // the ranges of links
    md_gpu_census *census;
};

static __device__ uint16_t handle_of(builder &b, int atom, const int image[3]) {
    if (atom >= b.first && atom < b.first + b.own && !(image[0] | image[1] | image[2]))
        return uint16_t(SET_SIZE + atom - b.first);
    unsigned long long key = static_cast<unsigned long long>(pack_image(image)) << 32 | atom;
    int cell = int(key * 0x9E3779B97F4A7C15ULL >> (64 - SET_BITS));
    // Giving up at the limit keeps the set from filling: each thread can add at most one more.
    while (atomicAdd(&b.slots, 0) <= MAX_SLOTS) {
        unsigned long long held = atomicCAS(&b.key[cell], VACANT, key);
        if (held == VACANT) {
            int slot = atomicAdd(&b.slots, 1);
            b.slot[cell] = uint16_t(slot);
            if (slot < MAX_SLOTS)
                b.cell[slot] = uint16_t(cell);
        }
        if (held == VACANT || held == key)
            break;
        cell = (cell + 1) % SET_SIZE;
    }
    return uint16_t(cell);
}

static __device__ uint32_t slot_of_handle(const builder &b, uint32_t handle) {
    return handle >= SET_SIZE ? handle - SET_SIZE : b.slot[handle];
}

static __device__ void insert_sorted(link_list &links, found_link added) {
    int k = links.count++;
    if (k >= MD_MAX_BONDS)
        return;
    for (; k > 0 && links.found[k - 1].order > added.order; k--)
        links.found[k] = links.found[k - 1];
    links.found[k] = added;
}

static __device__ bool is_linked(const job &j, const md_search &found, double r2) {
    if (r2 < j.narrow2 || r2 >= j.wide2)
        return r2 < j.narrow2;
    const md_gpu_record *record = j.system.record;
    return j.system.restless[record[found.centre].id] | j.system.restless[record[found.atom].id];
}

// One of a pair's two ends watches it. The parity spreads the pairs that cross between tiles.
static __device__ bool is_watcher(const md_search &found) {
    const int origin[3] = {0, 0, 0};
    if (found.atom == found.centre)
        return pack_image(found.image) > pack_image(origin);
    return (found.centre < found.atom) == ((found.centre ^ found.atom) & 1);
}

// The atom whose neighbours a thread is collecting.
struct centre {
    int atom, image[3];
    bool watching; // for the pairs that it watches, and not for its links
    int listed, near;
};

static __device__ void take_neighbor(const job &j, builder &b, centre &c, const md_search &found,
                                     link_list &links) {
    const md_gpu_tiles &tiles = j.system.tiles;
    double range = j.bins.rule.cutoff + j.bins.rule.skin, r2 = md_dot(found.d, found.d);
    c.listed += c.watching;
    c.near += c.watching && r2 < range * range;
    if (is_linked(j, found, r2) == c.watching)
        return;
    int image[3];
    for (int k = 0; k < 3; k++)
        image[k] = c.image[k] + found.image[k];
    // The end that does not watch takes the other into its halo too, to keep halos mutual.
    uint16_t handle = handle_of(b, found.atom, image);
    if (!c.watching) {
        uint64_t id = j.system.record[found.atom].id;
        insert_sorted(links, {id << 32 | pack_image(found.image), float(r2), handle});
    } else if (is_watcher(found)) {
        int k = atomicAdd(&b.entries[MD_GPU_WATCHES], 1);
        if (k < tiles.table[MD_GPU_WATCHES].stride)
            watches_of_tile(tiles)[k] = threadIdx.x << 16 | handle;
    }
}

// Every thread calls this. One that is `idle` only keeps step.
static __device__ void search_around(const job &j, builder &b, centre &c, bool idle,
                                     link_list &links) {
    md_search found = md_search_begin(&j.bins, c.atom);
    while (md_search_next_bin(&j.bins, &found)) {
        int following = idle ? -1 : found.atom;
        while (__any_sync(~0U, following >= 0))
            if (following >= 0) {
                found.atom = following;
                following = j.bins.next[following];
                if (md_search_in_range(&j.bins, &found))
                    take_neighbor(j, b, c, found, links);
            }
    }
}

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
