// The launches that compute REBO2 or AIREBO, one for each pass of forces/rebo/bonds.h. rebo.cu has
// the kernels. The host launches them for the flat kernel, and a parent grid for the dynamic one.
#pragma once

#include "chained_launch.cuh"
#include "forces/rebo/bonds.h"
#include "list_entry.cuh"

namespace MD_PRECISION {

// A bond or a close pair that waits for pass 4.
struct __align__(8) queued_term {
    int atom;
    int index; // of its bond, or the complement of its place in the row of the atom's cluster
};

struct queue_lengths {
    unsigned atoms, terms;
};

struct rebo_launch {
    md_rebo_common common;
    md_rebo_atoms atoms; // but for `common`
    md_gpu_list atom_list, cluster_list;
    md_real longest_bond2;
    bool multi_element;
    int multiprocessors;

    uint32_t *close_pairs; // [atom] as the sum over distant pairs counts them
    int *queued_atoms;     // for pass 3
    queued_term *queued_terms;
    size_t term_capacity;
    queue_lengths *queued;
};

// A step that is `observed` also computes energies and virials.
rebo_launch rebo_launch_of(const md_gpu_system &system, bool observed);

constexpr int REBO_BLOCK = 128;

#define MD_REBO_KERNEL(name)                                                                       \
    __global__ void name(const __grid_constant__ launch l, const __grid_constant__ rebo_launch r)

template <int Values> MD_REBO_KERNEL(bonds_kernel);
template <int Values> MD_REBO_KERNEL(bonds_and_distant_pairs_kernel);
template <int Values> MD_REBO_KERNEL(sheet_kernel);
MD_REBO_KERNEL(near_pairs_kernel);
MD_REBO_KERNEL(terms_kernel);

__host__ __device__ inline int rebo_blocks(int threads) {
    return (threads - 1) / REBO_BLOCK + 1;
}

template <int Values>
__host__ __device__ void launch_rebo_passes(const launch &l, const rebo_launch &r, chain queue) {
    int by_atom = rebo_blocks(l.count), by_cluster = rebo_blocks(l.count) * 32 / MD_GPU_CLUSTER;
    // Only the device knows the lengths of the queues, so these grids loop over them.
    int by_queue = min(by_cluster, 4 * r.multiprocessors);
    if (r.common.long_range) {
        launch_chained(bonds_and_distant_pairs_kernel<Values>, by_atom + by_cluster, REBO_BLOCK,
                       queue, l, r);
        launch_chained(sheet_kernel<Values>, 2 * by_atom, REBO_BLOCK, queue, l, r);
        launch_chained(near_pairs_kernel, 2 * by_queue, REBO_BLOCK, queue, l, r);
    } else {
        launch_chained(bonds_kernel<Values>, by_atom, REBO_BLOCK, queue, l, r);
        launch_chained(sheet_kernel<Values>, by_atom, REBO_BLOCK, queue, l, r);
    }
    launch_chained(terms_kernel, by_queue, REBO_BLOCK, queue, l, r);
}

__host__ __device__ inline void launch_rebo(const launch &l, const rebo_launch &r, chain queue) {
    if (r.atoms.sums.values == MD_FORCE_VALUES)
        launch_rebo_passes<MD_FORCE_VALUES>(l, r, queue);
    else
        launch_rebo_passes<MD_ADDED_VALUES>(l, r, queue);
}

} // namespace MD_PRECISION
