// A tile as its block sees it: the shared memory, and how links and halo atoms are encoded.
#pragma once

#include "launch.cuh"

namespace MD_PRECISION {

// A link is the slot at its far end, and above that the rank of the same link among that atom's.
__device__ inline int slot_of(uint32_t link) {
    return link & (MD_GPU_MAX_SLOTS - 1);
}

__device__ inline int rank_of(uint32_t link) {
    return link >> MD_GPU_SLOT_BITS;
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

struct tile {
    int own, sites, watches;
    md_real (*inbox)[3]; // [own slot * depth + rank]: dU_j/dr_ji from the far end of that link
    word (*position)[3]; // [slot]
    uint32_t *coarse;    // [slot]
    uint8_t *species;    // [slot], in an alloy
};

inline size_t shared_bytes(const md_gpu_system *system) {
    const md_gpu_tiles &tiles = system->tiles;
    size_t per_slot = sizeof(word[3]) + sizeof(uint32_t) + system->alloy;
    return size_t(tiles.own) * tiles.depth * sizeof(md_real[3]) +
           size_t(tiles.own + tiles.halo_count) * per_slot;
}

__device__ inline tile open_tile(const launch &l) {
    extern __shared__ uint64_t shared_memory[];
    md_gpu_tile header = l.tiles.tile[blockIdx.x];
    int slots = l.tiles.own + l.tiles.halo_count;
    tile t;
    t.own = own_count(l.tiles, l.count);
    t.sites = header.sites;
    t.watches = header.watches;
    t.inbox = reinterpret_cast<md_real(*)[3]>(shared_memory);
    t.position = reinterpret_cast<word(*)[3]>(t.inbox + l.tiles.own * l.tiles.depth);
    t.coarse = reinterpret_cast<uint32_t *>(t.position + slots);
    t.species = reinterpret_cast<uint8_t *>(t.coarse + slots);
    return t;
}

__device__ inline void place_atom(const tile &t, int slot, const word x[3]) {
    uint32_t coarse = 0;
    for (int c = 0; c < 3; c++) {
        t.position[slot][c] = x[c];
        coarse |= (short_word(x[c]) >> COARSE_SHIFT & 255) << 8 * c;
    }
    t.coarse[slot] = coarse;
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
        place_atom(t, t.own + h, x);
        if (Alloy)
            t.species[t.own + h] = uint8_t(halo.code >> SPECIES_SHIFT);
    }
}

__device__ inline void bond_vector(const word (*position)[3], int from, int to, md_real d[3]) {
    for (int c = 0; c < 3; c++)
        d[c] = separation(position[from][c], position[to][c]);
}

} // namespace MD_PRECISION
