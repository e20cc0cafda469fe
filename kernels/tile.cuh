// A tile as its block sees it: the shared memory, and how links and halo atoms are encoded.
#pragma once

#include "launch.cuh"

namespace MD_PRECISION {

constexpr int SLOT_BITS = 10, MAX_SLOTS = MD_DOUBLE ? 640 : 1 << SLOT_BITS;

// A link is the slot at its far end, and above that the rank of the same link among that atom's.
__device__ inline int slot_of(uint32_t link) {
    return link & ((1 << SLOT_BITS) - 1);
}

__device__ inline int rank_of(uint32_t link) {
    return link >> SLOT_BITS;
}

// A halo code is three image counts, the first one highest, under the species.
constexpr int IMAGE_BITS = 9, IMAGE_BIAS = 1 << (IMAGE_BITS - 1), SPECIES_SHIFT = 3 * IMAGE_BITS;

__device__ inline uint32_t pack_image(const int image[3]) {
    uint32_t code = 0;
    for (int k = 0; k < 3; k++)
        code = code << IMAGE_BITS | uint32_t(image[k] + IMAGE_BIAS);
    return code;
}

__device__ inline int unpack_image(uint32_t code, int k) {
    return int(code >> (2 - k) * IMAGE_BITS & (2 * IMAGE_BIAS - 1)) - IMAGE_BIAS;
}

__device__ inline void halo_shift(const launch &l, uint32_t code, word shift[3]) {
    for (int c = 0; c < 3; c++) {
        shift[c] = 0;
        for (int k = 0; k < 3; k++)
            shift[c] += word(signed_word(unpack_image(code, k))) * l.cell[k][c];
    }
}

__device__ inline int first_atom(const md_gpu_tiles &tiles) {
    return blockIdx.x * tiles.own;
}

__device__ inline int own_count(const md_gpu_tiles &tiles, int atoms) {
    return min(tiles.own, atoms - first_atom(tiles));
}

// Entry k of a site's column; -1 is its number of links.
__device__ inline uint16_t &link_entry(const md_gpu_tiles &tiles, int site, int k) {
    uint16_t *rows = tiles.link + size_t(blockIdx.x) * (tiles.link_rows * tiles.site_stride);
    return rows[(k + 1) * tiles.site_stride + site];
}

__device__ inline md_gpu_halo *halo_of_tile(const md_gpu_tiles &tiles) {
    return tiles.halo + size_t(blockIdx.x) * tiles.halo_stride;
}

__device__ inline uint32_t *watches_of_tile(const md_gpu_tiles &tiles) {
    return tiles.watch + size_t(blockIdx.x) * tiles.watch_stride;
}

// A block's shared memory. Fixed sizes give every array an address that costs no register.
struct tile_memory {
    word position[MAX_SLOTS][3];
    uint32_t coarse[MAX_SLOTS];
    uint8_t species[MAX_SLOTS]; // in an alloy
    md_real inbox[1][3]; // runs on: [own slot * depth + rank] is dU_j/dr_ji from that link's end
};

inline size_t shared_bytes(const md_gpu_system *system) {
    return offsetof(tile_memory, inbox) +
           sizeof(md_real[3]) * system->tiles.own * system->tiles.depth;
}

__device__ inline tile_memory &shared() {
    extern __shared__ uint64_t shared_memory[];
    return *reinterpret_cast<tile_memory *>(shared_memory);
}

__device__ inline md_real *inbox(const launch &l, int slot, int rank) {
    return shared().inbox[0] + 3 * (slot * l.tiles.depth + rank);
}

struct tile {
    int own, sites, watches;
};

__device__ inline tile open_tile(const launch &l) {
    md_gpu_tile header = l.tiles.tile[blockIdx.x];
    return {own_count(l.tiles, l.count), header.sites, header.watches};
}

__device__ inline void place_atom(int slot, const word x[3]) {
    uint32_t coarse = 0;
    for (int c = 0; c < 3; c++) {
        shared().position[slot][c] = x[c];
        coarse |= (short_word(x[c]) >> COARSE_SHIFT & 255) << 8 * c;
    }
    shared().coarse[slot] = coarse;
}

// The last threads go first, since they have no atom of their own to load.
__device__ inline int first_halo_index() {
    return blockDim.x - 1 - threadIdx.x;
}

template <bool Alloy> __device__ inline void load_halo(const launch &l, const tile &t) {
#pragma unroll 1
    for (int h = first_halo_index(); h < l.tiles.halo_count; h += blockDim.x) {
        md_gpu_halo halo = halo_of_tile(l.tiles)[h];
        if (halo.atom < 0)
            break;
        word x[3];
        halo_shift(l, halo.code, x);
        for (int c = 0; c < 3; c++)
            x[c] += l.from.position[c][halo.atom];
        place_atom(t.own + h, x);
        if (Alloy)
            shared().species[t.own + h] = uint8_t(halo.code >> SPECIES_SHIFT);
    }
}

// From this thread's site.
__device__ inline void bond_vector(uint32_t link, md_real d[3]) {
    for (int c = 0; c < 3; c++)
        d[c] = separation(shared().position[threadIdx.x][c], shared().position[slot_of(link)][c]);
}

} // namespace MD_PRECISION
