// The second half of a list build. Each block searches the bins for its tile's links, watched pairs
// and halo, and numbers the halo through a hash set in shared memory. What does not fit is counted
// but not stored, and the census tells the host to grow the tables or shrink the tiles.
//
// Slot numbers depend on the order in which threads happen to run. No result does: a site's links
// are sorted by the neighbour's id and image.
#include "tile.cuh"

namespace MD_PRECISION {

constexpr int SET_BITS = SLOT_BITS + 1, SET_SIZE = 1 << SET_BITS;
constexpr unsigned long long VACANT = ~0ULL;

// Until the slots are settled, an atom is known by a handle: its place in the set, or SET_SIZE
// plus its slot if the tile owns it.
struct builder {
    unsigned long long key[SET_SIZE]; // image << 32 | atom
    uint16_t slot[SET_SIZE];
    uint16_t place[MAX_SLOTS]; // in the set, by slot
    int first, own, slots, watches, links, listed, near;
    int low[3], high[3];
};

struct link_list {
    int count;
    uint64_t order[MD_MAX_BONDS];
    uint16_t link[MD_MAX_BONDS]; // a handle, later a link
};

struct job {
    md_gpu_system system;
    md_bins bins;
    double link_range2;
    md_gpu_census *census;
};

static __device__ uint16_t handle_of(builder &b, int atom, const int image[3]) {
    if (atom >= b.first && atom < b.first + b.own && !(image[0] | image[1] | image[2]))
        return uint16_t(SET_SIZE + atom - b.first);
    unsigned long long key = static_cast<unsigned long long>(pack_image(image)) << 32 | atom;
    int place = int(key * 0x9E3779B97F4A7C15ULL >> (64 - SET_BITS));
    // Giving up at the limit keeps the set from filling: each thread can add at most one more.
    while (atomicAdd(&b.slots, 0) <= MAX_SLOTS) {
        unsigned long long held = atomicCAS(&b.key[place], VACANT, key);
        if (held == VACANT) {
            int slot = atomicAdd(&b.slots, 1);
            b.slot[place] = uint16_t(slot);
            if (slot < MAX_SLOTS)
                b.place[slot] = uint16_t(place);
        }
        if (held == VACANT || held == key)
            break;
        place = (place + 1) % SET_SIZE;
    }
    return uint16_t(place);
}

static __device__ uint32_t slot_of_handle(const builder &b, uint32_t handle) {
    return handle >= SET_SIZE ? handle - SET_SIZE : b.slot[handle];
}

static __device__ void insert_sorted(link_list &links, uint64_t order, uint16_t handle) {
    int k = links.count++;
    if (k >= MD_MAX_BONDS)
        return;
    for (; k > 0 && links.order[k - 1] > order; k--) {
        links.order[k] = links.order[k - 1];
        links.link[k] = links.link[k - 1];
    }
    links.order[k] = order;
    links.link[k] = handle;
}

// One of a pair's two ends watches it. The parity spreads the pairs that cross between tiles.
static __device__ bool is_watcher(const md_search &found) {
    const int origin[3] = {0, 0, 0};
    if (found.atom == found.centre)
        return pack_image(found.image) > pack_image(origin);
    return (found.centre < found.atom) == ((found.centre ^ found.atom) & 1);
}

// Collects the links of an atom in the given image, or else the pairs that it watches.
static __device__ void search_around(const job &j, builder &b, int atom, const int base[3],
                                     bool watching, link_list &links) {
    const md_gpu_tiles &tiles = j.system.tiles;
    double range = j.bins.rule.cutoff + j.bins.rule.skin;
    int listed = 0, near = 0;
    md_search found = md_search_begin(&j.bins, atom);
    while (md_search_next(&j.bins, &found)) {
        double r2 = md_dot(found.d, found.d);
        listed++;
        near += r2 < range * range;
        if ((r2 < j.link_range2) == watching)
            continue;
        int image[3];
        for (int k = 0; k < 3; k++)
            image[k] = base[k] + found.image[k];
        // The end that does not watch takes the other into its halo too, to keep halos mutual.
        uint16_t handle = handle_of(b, found.atom, image);
        if (!watching) {
            uint64_t id = j.system.record[found.atom].id;
            insert_sorted(links, id << 32 | pack_image(found.image), handle);
        } else if (is_watcher(found)) {
            int k = atomicAdd(&b.watches, 1);
            if (k < tiles.watch_stride)
                watches_of_tile(tiles)[k] = threadIdx.x << 16 | handle;
        }
    }
    if (watching) {
        atomicAdd(&b.listed, listed);
        atomicAdd(&b.near, near);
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
        if (stray < MD_MAX_STRAYS)
            j.census->stray_coordinate[stray][k] = coordinate;
        if (linked && !j.system.cell.periodic[k]) {
            atomicMin(&b.low[k], int(floor(coordinate)));
            atomicMax(&b.high[k], int(ceil(coordinate)));
        }
    }
}

static __device__ void report(const job &j, const builder &b, int sites) {
    md_gpu_census *census = j.census;
    atomicMax(&census->sites, sites);
    atomicMax(&census->slots, b.slots);
    atomicMax(&census->halo, b.slots - b.own);
    atomicMax(&census->watches, b.watches);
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
    for (int h = threadIdx.x; h < tiles.halo_stride; h += blockDim.x) {
        md_gpu_halo halo = {-1, 0};
        if (b.own + h < b.slots) {
            unsigned long long key = b.key[b.place[b.own + h]];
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
    for (int k = threadIdx.x; k < b.watches; k += blockDim.x) {
        uint32_t pair = (watches[k] & 0xffff0000) | slot_of_handle(b, watches[k] & 0xffff);
        watches[k] = pair;
        for (int pad = k + 1; k + 1 == b.watches && pad % 4 != 0; pad++)
            watches[pad] = pair;
    }
}

static __device__ void write_links(const md_gpu_tiles &tiles, const builder &b, link_list &links) {
    int me = threadIdx.x;
    link_entry(tiles, me, -1) = uint16_t(links.count);
    for (int k = 0; k < links.count; k++) {
        links.link[k] = uint16_t(slot_of_handle(b, links.link[k]));
        link_entry(tiles, me, k) = links.link[k];
    }
    __syncthreads(); // every site's slots are written, for the others to find their rank

    for (int k = 0; k < links.count; k++) {
        int slot = links.link[k], rank = 0;
        while (slot < b.own && link_entry(tiles, slot, rank) != me)
            rank++;
        links.link[k] = uint16_t(rank << SLOT_BITS | slot);
    }
    __syncthreads(); // all ranks are found before any entry changes

    for (int k = 0; k < max(links.count, 3); k++)
        link_entry(tiles, me, k) = k < links.count ? links.link[k] : uint16_t(k << SLOT_BITS | me);
}

static __device__ void reset(builder &b, const md_gpu_system &system) {
    for (int place = threadIdx.x; place < SET_SIZE; place += blockDim.x)
        b.key[place] = VACANT;
    if (threadIdx.x == 0) {
        b.first = first_atom(system.tiles);
        b.own = b.slots = own_count(system.tiles, system.count);
        b.watches = b.links = b.listed = b.near = 0;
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
    int atom = b.first + me, image[3] = {0, 0, 0};
    link_list links;
    links.count = 0;
    if (owner) {
        search_around(j, b, atom, image, false, links);
        note_place(j, b, atom, links.count > 0);
    }
    __syncthreads(); // ring 1 is complete

    int sites = b.slots;
    if (!owner && me < sites) {
        unsigned long long key = b.key[b.place[me]];
        atom = int(key & 0xffffffff);
        for (int k = 0; k < 3; k++)
            image[k] = unpack_image(uint32_t(key >> 32), k);
    }
    __syncthreads(); // all have read the count and their ring-1 atom, before the set grows again

    if (me < sites)
        search_around(j, b, atom, image, owner, links);
    atomicMax(&b.links, links.count);
    __syncthreads(); // the halo and all counts are complete

    if (me == 0) {
        report(j, b, sites);
        tiles.tile[blockIdx.x] = {sites, b.watches};
    }
    if (sites > blockDim.x || b.slots > MAX_SLOTS || b.slots - b.own > tiles.halo_stride ||
        b.watches > tiles.watch_stride || b.links >= tiles.link_rows)
        return; // the same answer in every thread
    write_halo(j, b);
    write_watches(tiles, b);
    write_links(tiles, b, links);
}

cudaError_t build_tiles(const md_gpu_system *system, const md_bins *bins, double link_range,
                        md_gpu_census *census) {
    const md_gpu_tiles &tiles = system->tiles;
    if (tiles.exported)
        cudaMemsetAsync(tiles.exported, 0, system->count, system->stream);
    job j = {*system, *bins, link_range * link_range, census};
    build_kernel<<<tiles.count, tiles.site_stride, 0, system->stream>>>(j);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
