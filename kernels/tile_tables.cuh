// How a tile's central atoms, neighbour lists and halo are encoded in device memory.
//
// An atom's inner list holds the neighbours that were within the cutoff, or nearly so, when the
// lists were built. It has the atom's nearest three, and perhaps extra neighbours. Each entry of a
// local atom has an index into the tile's partial forces: 3 * slot + rank for the nearest three,
// and an index after all of those for an extra neighbour.
#pragma once

#include "launch.cuh"

namespace MD_PRECISION {

constexpr int SLOT_BITS = 10, MAX_SLOTS = MD_DOUBLE ? 640 : 1 << SLOT_BITS;
constexpr int INDEX_BITS = 11, NO_INDEX = (1 << INDEX_BITS) - 1, NO_RANK = 3;
static_assert(MD_GPU_MAX_PARTIAL_FORCES <= NO_INDEX, "an index must fit its bits");

__device__ inline int bits_at(uint64_t bits, int shift, int width) {
    return int(bits >> shift) & ((1 << width) - 1);
}

struct inner_entry {
    uint32_t bits;

    __device__ static inner_entry to(int slot, int here, int there) {
        return {(uint32_t(there) << INDEX_BITS | here) << SLOT_BITS | slot};
    }
    __device__ int slot() const {
        return bits_at(bits, 0, SLOT_BITS);
    }
    // The partial-force indices at which this atom (`here`) and the neighbour (`there`) gather.
    __device__ int here() const {
        return bits_at(bits, SLOT_BITS, INDEX_BITS);
    }
    __device__ int there() const {
        return bits_at(bits, SLOT_BITS + INDEX_BITS, INDEX_BITS);
    }
};

// All that the three-bond path needs, in one load. For each of the nearest three, it holds the
// neighbour's slot and this atom's rank among that neighbour's nearest three. It also says where
// the atom's inner list, which is in order of id and image, is in the tile's table.
struct central_atom {
    static constexpr int NEAREST_BITS = SLOT_BITS + 2, COUNT_SHIFT = 3 * NEAREST_BITS,
                         COUNT_BITS = 8;
    uint64_t bits;

    __device__ static central_atom with(int first, int count) {
        return {(uint64_t(first) << COUNT_BITS | count) << COUNT_SHIFT};
    }
    __device__ void set_nearest(int k, int slot, int rank) {
        bits |= uint64_t(rank << SLOT_BITS | slot) << k * NEAREST_BITS;
    }
    __device__ int nearest_slot(int k) const {
        return bits_at(bits, k * NEAREST_BITS, SLOT_BITS);
    }
    __device__ int nearest_rank(int k) const {
        return bits_at(bits, k * NEAREST_BITS + SLOT_BITS, 2);
    }
    __device__ int count() const {
        return bits_at(bits, COUNT_SHIFT, COUNT_BITS);
    }
    __device__ int first() const {
        return int(bits >> (COUNT_SHIFT + COUNT_BITS));
    }
};

// A halo code holds three image counts, with the first in the highest bits, and above them the
// species.
constexpr int IMAGE_BITS = 9, IMAGE_BIAS = 1 << (IMAGE_BITS - 1), SPECIES_SHIFT = 3 * IMAGE_BITS;

constexpr int SAME_LAYER_SHIFT = SPECIES_SHIFT + 4;
static_assert(MD_MAX_ELEMENTS <= 16, "a species has four bits");

__device__ inline uint32_t pack_image(const int image[3]) {
    uint32_t code = 0;
    for (int k = 0; k < 3; k++)
        code = code << IMAGE_BITS | uint32_t(image[k] + IMAGE_BIAS);
    return code;
}

__device__ inline int unpack_image(uint32_t code, int k) {
    return bits_at(code, (2 - k) * IMAGE_BITS, IMAGE_BITS) - IMAGE_BIAS;
}

__device__ inline int first_atom(const md_gpu_tiles &tiles) {
    return blockIdx.x * tiles.locals;
}

__device__ inline int local_count(const md_gpu_tiles &tiles, int atoms) {
    return min(tiles.locals, atoms - first_atom(tiles));
}

// This block's row of a table.
template <typename Entry> __device__ inline Entry *row_of(const md_gpu_table &table) {
    return static_cast<Entry *>(table.data) + size_t(blockIdx.x) * unsigned(table.stride);
}

__device__ inline central_atom *central_atoms_of_tile(const md_gpu_tiles &tiles) {
    return row_of<central_atom>(tiles.table[MD_GPU_CENTRAL_ATOMS]);
}

__device__ inline inner_entry *inner_list_of_tile(const md_gpu_tiles &tiles) {
    return row_of<inner_entry>(tiles.table[MD_GPU_INNER_LIST]);
}

__device__ inline md_gpu_halo *halo_of_tile(const md_gpu_tiles &tiles) {
    return row_of<md_gpu_halo>(tiles.table[MD_GPU_HALO]);
}

// These two tables hold pairs of 16-bit slots: a central atom in the high half, and its neighbour
// in the low half.
__device__ inline uint32_t *extras_of_tile(const md_gpu_tiles &tiles) {
    return row_of<uint32_t>(tiles.table[MD_GPU_EXTRAS]);
}

__device__ inline uint32_t *outer_pairs_of_tile(const md_gpu_tiles &tiles) {
    return row_of<uint32_t>(tiles.table[MD_GPU_OUTER_PAIRS]);
}

} // namespace MD_PRECISION
