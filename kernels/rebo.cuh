// The launches that compute REBO2 or AIREBO, one for each pass of forces/rebo/bonds.h. rebo.cu has
// the kernels. The host launches them for the flat kernel, and a parent grid for the dynamic one.
#pragma once

#include "chained_launch.cuh"
#include "forces/rebo/bonds.h"
#include "list_entry.cuh"

namespace MD_PRECISION {

// The terms that wait for the general path: bonds, and AIREBO's close or partly joined pairs.
enum queue_id { BOND_QUEUE, PAIR_QUEUE, QUEUES };

struct __align__(8) queued_term {
    int atom;
    int index; // of its bond, or of its entry in the row of the atom's cluster
};

struct rebo_progress {
    unsigned queued[QUEUES];
    bool any_changed;
};

// A bit for each of 32 neighbours in the atom list.
struct __align__(8) bond_masks {
    unsigned bonded, full_weight;
};

struct rebo_launch {
    md_rebo_common common;
    md_rebo_atoms atoms; // but for `common`
    md_gpu_list atom_list, cluster_list;
    md_real longest_bond2;
    bool multi_element;
    int multiprocessors;

    queued_term *queue[QUEUES];
    size_t queue_capacity;
    rebo_progress *progress;

    // For exclusions.cuh. These are kept from step to step, and zeros stand for no bonds.
    bond_masks *masks; // [k / 32][atom]
    uint16_t *marks;   // [cluster][k]
    bool *changed;     // [atom] whether its masks have changed in this step
};

__device__ inline void enqueue(const launch &l, const rebo_launch &r, queue_id id,
                               queued_term term) {
    unsigned place = atomicAdd(&r.progress->queued[id], 1U);
    if (place < r.queue_capacity)
        r.queue[id][place] = term;
    else
        raise_stop_flag(l, l.step, MD_GPU_QUEUE_FULL);
}

// The neighbour of the atom at x that an entry of either list stands for.
__device__ inline md_rebo_neighbor neighbor_of(const launch &l, const fixed x[3],
                                               md_gpu_pair_entry entry, int element) {
    md_rebo_neighbor neighbor = {{}, 2 * uint32_t(entry.atom) + element};
    load_position(l, entry.atom, neighbor.d);
    shift_to_image(l, entry, neighbor.d);
    for (int c = 0; c < 3; c++)
        neighbor.d[c] -= x[c];
    return neighbor;
}

// A part of a cluster's row, hashed by atom. Each warp of exclusions.cuh has one, in dynamic shared
// memory. The device linker would pad the static arrays of all other relocatable kernels to the
// size of a static one, and the largest tiles of dynamic.cu would no longer fit.
struct row_table {
    static constexpr int ENTRIES = 256;
    int head[ENTRIES];
    int16_t next[ENTRIES];
    unsigned mark[ENTRIES];

    __device__ int &bucket(int atom) {
        return head[atom * 0x9E3779B9U >> 24];
    }
};

// A step that is `observed` also computes energies and virials.
rebo_launch rebo_launch_of(const md_gpu_system &system, bool observed);

constexpr int REBO_BLOCK = 128;

#define MD_REBO_KERNEL(name)                                                                       \
    __global__ void name(const __grid_constant__ launch l, const __grid_constant__ rebo_launch r)

template <int Values> MD_REBO_KERNEL(bonds_kernel);
template <int Values> MD_REBO_KERNEL(sheet_kernel);
template <int Values> MD_REBO_KERNEL(sheet_and_distant_pairs_kernel);
MD_REBO_KERNEL(terms_kernel);

__host__ __device__ inline int rebo_blocks(int threads) {
    return (threads - 1) / REBO_BLOCK + 1;
}

template <int Values>
__host__ __device__ void launch_rebo_passes(const launch &l, const rebo_launch &r, chain launches) {
    int by_atom = rebo_blocks(l.count), by_cluster = rebo_blocks(l.count) * 32 / MD_GPU_CLUSTER;
    launch_chained(bonds_kernel<Values>, {by_atom, REBO_BLOCK}, launches, l, r);
    if (r.common.long_range)
        launch_chained(sheet_and_distant_pairs_kernel<Values>,
                       {by_atom + by_cluster, REBO_BLOCK, REBO_BLOCK / 32 * sizeof(row_table)},
                       launches, l, r);
    else
        launch_chained(sheet_kernel<Values>, {by_atom, REBO_BLOCK}, launches, l, r);
    // Only the device knows the lengths of the queues, so this grid loops over them.
    launch_chained(terms_kernel, {min(2 * by_atom, 3 * r.multiprocessors), REBO_BLOCK}, launches, l,
                   r);
}

__host__ __device__ inline void launch_rebo(const launch &l, const rebo_launch &r, chain launches) {
    if (r.atoms.sums.values == MD_FORCE_VALUES)
        launch_rebo_passes<MD_FORCE_VALUES>(l, r, launches);
    else
        launch_rebo_passes<MD_ADDED_VALUES>(l, r, launches);
}

} // namespace MD_PRECISION
