// A tile as its block sees it: the shared memory, and how the atoms get there.
#pragma once

#include "tile_tables.cuh"
#include "verlet.cuh"
#include "warp.cuh"

namespace MD_PRECISION {

// Fixed sizes give every array an address that costs no register.
struct tile_memory {
    fixed position[MAX_SLOTS][3];
    uint32_t quantised[MAX_SLOTS];
    uint8_t species[MAX_SLOTS];                     // set only in a multi-element system
    uint32_t general_path[MD_GPU_MAX_THREADS / 32]; // a bit for each central atom
    md_real partial_forces[1];                      // dU_j/dr_ji; the launch sets the length
};

inline size_t shared_bytes(const md_gpu_system *system) {
    return offsetof(tile_memory, partial_forces) +
           sizeof(md_real[3]) * system->tiles.partial_forces;
}

__device__ inline tile_memory &shared() {
    extern __shared__ uint64_t shared_memory[];
    return *reinterpret_cast<tile_memory *>(shared_memory);
}

__device__ inline md_real *partial_force(int index) {
    return shared().partial_forces + 3 * index;
}

__device__ inline void clear_general_path_flags() {
    if (lane() == 0)
        shared().general_path[threadIdx.x / 32] = 0;
}

struct tile {
    int locals, central_atoms, extras, outer_pairs;
};

__device__ inline tile read_tile_header(const launch &l) {
    md_gpu_tile header = l.tiles.tile[blockIdx.x];
    clear_general_path_flags();
    return {local_count(l.tiles, l.count), header.central_atoms, header.extras, header.outer_pairs};
}

// This thread's local atom. A thread that has none gets the tile's first, which it may safely read.
__device__ inline int atom_or_first(const launch &l, const tile &t) {
    int atom = first_atom(l.tiles) + threadIdx.x;
    return threadIdx.x < t.locals ? atom : first_atom(l.tiles);
}

// Puts a position into a slot of shared memory, together with its quantised position.
__device__ inline void place_atom(int slot, const fixed x[3]) {
    uint32_t quantised = 0;
    for (int c = 0; c < 3; c++) {
        shared().position[slot][c] = x[c];
        quantised |= (fixed32_of(x[c]) >> QUANTISED_SHIFT & 255) << 8 * c;
    }
    shared().quantised[slot] = quantised;
}

// Work that the block shares goes to its last threads first, since they have no local atom.
__device__ inline int reverse_rank() {
    return blockDim.x - 1 - threadIdx.x;
}

__device__ inline md_gpu_halo load_halo_entry(const launch &l, int h = reverse_rank()) {
    return h < l.tiles.halo_count ? halo_of_tile(l.tiles)[h] : md_gpu_halo{-1, 0};
}

__device__ inline void halo_shift(const launch &l, uint32_t code, fixed shift[3]) {
    for (int c = 0; c < 3; c++) {
        shift[c] = 0;
        for (int k = 0; k < 3; k++)
            shift[c] += fixed(signed_fixed(unpack_image(code, k))) * l.cell[k][c];
    }
}

// The atoms in device memory may lack their last move, which a block then makes as it loads them.
// `load` reads what an atom needs for that, `prepare` what all atoms need, and `apply` makes the
// move. This is for atoms that lack nothing.
struct up_to_date {
    struct inputs {};

    __device__ inputs load(int) const {
        return {};
    }
    __device__ void prepare() {
    }
    __device__ void apply(inputs, motion &, bool) const {
    }
};

template <typename Move> struct halo_atom {
    md_gpu_halo entry;
    motion m;
    typename Move::inputs for_move;
};

template <typename Move>
__device__ inline halo_atom<Move> load_halo_atom(const launch &l, md_gpu_halo entry,
                                                 const Move &move) {
    halo_atom<Move> atom;
    atom.entry = entry;
    if (entry.atom >= 0) {
        atom.m = load_motion(l, entry.atom);
        atom.for_move = move.load(entry.atom);
    }
    return atom;
}

// Puts the halo atoms in shared memory. `atom` is this thread's first, loaded in advance.
template <bool MultiElement, typename Move>
__device__ inline void place_halo(const launch &l, const tile &t, halo_atom<Move> atom,
                                  const Move &move) {
#pragma unroll 1
    for (int h = reverse_rank(); atom.entry.atom >= 0;
         atom = load_halo_atom(l, load_halo_entry(l, h += blockDim.x), move)) {
        fixed x[3];
        halo_shift(l, atom.entry.code, x);
        move.apply(atom.for_move, atom.m, false);
        for (int c = 0; c < 3; c++)
            x[c] += atom.m.x[c];
        place_atom(t.locals + h, x);
        if (MultiElement)
            shared().species[t.locals + h] = uint8_t(atom.entry.code >> SPECIES_SHIFT);
    }
}

} // namespace MD_PRECISION
