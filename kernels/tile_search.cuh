// The neighbour search of build_tiles.cu. A block searches the bins for its tile's inner and outer
// lists, and numbers its halo atoms through a hash set in shared memory.
//
// Slot numbers depend on the order in which threads happen to run. No result does, because an
// atom's inner list is sorted by the neighbour's id and image.
#pragma once

#include "tile_tables.cuh"

namespace MD_PRECISION {

constexpr int SET_BITS = SLOT_BITS + 1, SET_SIZE = 1 << SET_BITS;
constexpr unsigned long long VACANT = ~0ULL;

// A block's shared memory during the build. Until all slots are assigned, an atom is known by a
// handle: its cell in the hash set, or SET_SIZE plus its slot for a local atom.
struct builder {
    unsigned long long key[SET_SIZE]; // image << 32 | atom
    uint16_t slot[SET_SIZE];
    uint16_t cell[MAX_SLOTS]; // of the set, by slot
    int first, locals, slots, partial_forces, inner, listed, near;
    int entries[MD_GPU_TABLES];
    int low[3], high[3];
};

struct found_neighbor {
    uint64_t order; // id, then image
    float length2;
    uint32_t handle;
};

struct found_list {
    int count;
    found_neighbor found[MD_MAX_BONDS];
    // Where the atom's entries begin among the tile's inner lists, extras and partial forces.
    int first, first_extra, first_index;
};

struct job {
    md_gpu_system system;
    md_bins bins;
    double narrow2, wide2; // the squared ranges of the inner list
    md_gpu_build_stats *build_stats;
};

__device__ inline uint16_t handle_of(builder &b, int atom, const int image[3]) {
    if (atom >= b.first && atom < b.first + b.locals && !(image[0] | image[1] | image[2]))
        return uint16_t(SET_SIZE + atom - b.first);
    unsigned long long key = static_cast<unsigned long long>(pack_image(image)) << 32 | atom;
    int cell = int(key * 0x9E3779B97F4A7C15ULL >> (64 - SET_BITS));
    // Giving up at the limit keeps the set from filling: each thread can add at most one more.
    while (atomicAdd(&b.slots, 0) <= MAX_SLOTS) {
        unsigned long long occupant = atomicCAS(&b.key[cell], VACANT, key);
        if (occupant == VACANT) {
            int slot = atomicAdd(&b.slots, 1);
            b.slot[cell] = uint16_t(slot);
            if (slot < MAX_SLOTS)
                b.cell[slot] = uint16_t(cell);
        }
        if (occupant == VACANT || occupant == key)
            break;
        cell = (cell + 1) % SET_SIZE;
    }
    return uint16_t(cell);
}

__device__ inline uint32_t slot_of_handle(const builder &b, uint32_t handle) {
    return handle >= SET_SIZE ? handle - SET_SIZE : b.slot[handle];
}

__device__ inline void insert_sorted(found_list &inner, found_neighbor added) {
    int k = inner.count++;
    if (k >= MD_MAX_BONDS)
        return;
    for (; k > 0 && inner.found[k - 1].order > added.order; k--)
        inner.found[k] = inner.found[k - 1];
    inner.found[k] = added;
}

__device__ inline bool in_inner_list(const job &j, const md_search &found, double r2) {
    if (r2 < j.narrow2 || r2 >= j.wide2)
        return r2 < j.narrow2;
    const md_gpu_identity *identity = j.system.identity;
    return j.system.wide_shell[identity[found.centre].id] |
           j.system.wide_shell[identity[found.atom].id];
}

// Only one atom of an outer-list pair checks it. Choosing that atom by parity shares the pairs that
// cross between tiles evenly among those tiles.
__device__ inline bool checks_pair(const md_search &found) {
    const int origin[3] = {0, 0, 0};
    if (found.atom == found.centre)
        return pack_image(found.image) > pack_image(origin);
    return (found.centre < found.atom) == ((found.centre ^ found.atom) & 1);
}

// The atom whose neighbours a thread is collecting.
struct centre {
    int atom, image[3];
    bool for_outer_list; // whether this search is for the outer list or for the inner list
    int listed, near;
};

__device__ inline void take_neighbor(const job &j, builder &b, centre &c, const md_search &found,
                                     found_list &inner) {
    const md_gpu_tiles &tiles = j.system.tiles;
    if (j.system.bonds_within_layers &&
        layer_of(j.system, found.atom) != layer_of(j.system, c.atom))
        return;
    double range = j.bins.criterion.cutoff + j.bins.criterion.skin, r2 = md_dot(found.d, found.d);
    c.listed += c.for_outer_list;
    c.near += c.for_outer_list && r2 < range * range;
    if (in_inner_list(j, found, r2) == c.for_outer_list)
        return;
    int image[3];
    for (int k = 0; k < 3; k++)
        image[k] = c.image[k] + found.image[k];
    // An atom that does not check the pair takes the other into its halo too, to keep halos mutual.
    uint16_t handle = handle_of(b, found.atom, image);
    if (!c.for_outer_list) {
        uint64_t id = j.system.identity[found.atom].id;
        insert_sorted(inner, {id << 32 | pack_image(found.image), float(r2), handle});
    } else if (checks_pair(found)) {
        int k = atomicAdd(&b.entries[MD_GPU_OUTER_PAIRS], 1);
        if (k < tiles.table[MD_GPU_OUTER_PAIRS].stride)
            outer_pairs_of_tile(tiles)[k] = threadIdx.x << 16 | handle;
    }
}

// Every thread calls this. An `idle` thread only takes part in its warp's votes.
__device__ inline void search_around(const job &j, builder &b, centre &c, bool idle,
                                     found_list &inner) {
    md_search found = md_search_begin(&j.bins, c.atom);
    while (md_search_next_bin(&j.bins, &found)) {
        int following = idle ? -1 : found.atom;
        while (__any_sync(~0U, following >= 0))
            if (following >= 0) {
                found.atom = following;
                following = j.bins.next[following];
                if (md_search_in_range(&j.bins, &found))
                    take_neighbor(j, b, c, found, inner);
            }
    }
}

} // namespace MD_PRECISION
