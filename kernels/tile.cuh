// A tile as its block sees it: the shared memory, and how the atoms get there.
#pragma once

#include "tile_tables.cuh"

namespace MD_PRECISION {

// Fixed sizes give every array an address that costs no register.
struct tile_memory {
    word position[MAX_SLOTS][3];
    uint32_t coarse[MAX_SLOTS];
    uint8_t species[MAX_SLOTS];                // in an alloy
    uint32_t irregular[MD_GPU_MAX_SITES / 32]; // a bit for each site
    md_real inbox[1];                          // runs on: dU_j/dr_ji for each place
};

inline size_t shared_bytes(const md_gpu_system *system) {
    return offsetof(tile_memory, inbox) + sizeof(md_real[3]) * system->tiles.places;
}

__device__ inline tile_memory &shared() {
    extern __shared__ uint64_t shared_memory[];
    return *reinterpret_cast<tile_memory *>(shared_memory);
}

__device__ inline md_real *inbox(int place) {
    return shared().inbox + 3 * place;
}

__device__ inline void clear_irregular() {
    if (threadIdx.x % 32 == 0)
        shared().irregular[threadIdx.x / 32] = 0;
}

struct tile {
    int own, sites, spares, watches;
};

__device__ inline tile open_tile(const launch &l) {
    md_gpu_tile header = l.tiles.tile[blockIdx.x];
    clear_irregular();
    return {own_count(l.tiles, l.count), header.sites, header.spares, header.watches};
}

// The atom that this thread owns, or else one that it may safely read.
__device__ inline int atom_or_first(const launch &l, const tile &t) {
    int atom = first_atom(l.tiles) + threadIdx.x;
    return threadIdx.x < t.own ? atom : first_atom(l.tiles);
}

__device__ inline void place_atom(int slot, const word x[3]) {
    uint32_t coarse = 0;
    for (int c = 0; c < 3; c++) {
        shared().position[slot][c] = x[c];
        coarse |= (short_word(x[c]) >> COARSE_SHIFT & 255) << 8 * c;
    }
    shared().coarse[slot] = coarse;
}

// Work that the block shares goes to its last threads first, since they have no atom of their own.
__device__ inline int reverse_rank() {
    return blockDim.x - 1 - threadIdx.x;
}

__device__ inline md_gpu_halo load_halo_entry(const launch &l, int h) {
    return h < l.tiles.halo_count ? halo_of_tile(l.tiles)[h] : md_gpu_halo{-1, 0};
}

__device__ inline void halo_shift(const launch &l, uint32_t code, word shift[3]) {
    for (int c = 0; c < 3; c++) {
        shift[c] = 0;
        for (int k = 0; k < 3; k++)
            shift[c] += word(signed_word(unpack_image(code, k))) * l.cell[k][c];
    }
}

// `halo` is this thread's first entry, loaded ahead.
template <bool Alloy>
__device__ inline void load_halo(const launch &l, const tile &t, md_gpu_halo halo) {
#pragma unroll 1
    for (int h = reverse_rank(); halo.atom >= 0; halo = load_halo_entry(l, h += blockDim.x)) {
        word x[3];
        halo_shift(l, halo.code, x);
        for (int c = 0; c < 3; c++)
            x[c] += l.from.position[c][halo.atom];
        place_atom(t.own + h, x);
        if (Alloy)
            shared().species[t.own + h] = uint8_t(halo.code >> SPECIES_SHIFT);
    }
}

} // namespace MD_PRECISION
