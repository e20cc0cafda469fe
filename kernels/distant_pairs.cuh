// AIREBO's sum over the distant pairs of one cluster, which also finds its close pairs.
#pragma once

#include "cluster_sweep.cuh"
#include "exclusions.cuh"
#include "forces/airebo/long_range.h"

namespace MD_PRECISION {

// A cluster's row, as one lane sees it. This can be loaded before the last kernel has ended.
struct cluster_row {
    int cluster, length;
    md_gpu_pair_entry first, second; // of this lane's entries
};

__device__ inline cluster_row load_cluster_row(const rebo_launch &r, int cluster) {
    cluster_row row = {cluster, r.cluster_list.length[cluster]};
    const md_gpu_pair_entry *entries = row_of_cluster(r.cluster_list, cluster);
    if (int k = lane(); k < row.length) {
        row.first = entries[k];
        row.second = entries[min(k + 32, row.length - 1)];
    }
    return row;
}

struct listed_atom {
    md_gpu_pair_entry entry;
    fixed x[3];
    int species;
};

__device__ inline listed_atom load_listed_atom(const launch &l, const rebo_launch &r,
                                               md_gpu_pair_entry entry) {
    listed_atom listed = {entry, {}, r.multi_element ? l.info[entry.atom].species : 0};
    load_position(l, entry.atom, listed.x);
    return listed;
}

__device__ inline md_rebo_neighbor cluster_neighbor(const launch &l, const rebo_launch &r, int atom,
                                                    md_gpu_pair_entry entry) {
    fixed x[3];
    load_position(l, atom, x);
    return neighbor_of(l, x, entry, r.common.element[l.info[entry.atom].species]);
}

// Queues the pairs of entry k with the atoms that have a bit in either mask. Only one atom of an
// unjoined pair evaluates it.
__device__ inline void queue_near_pairs(const launch &l, const rebo_launch &r, int first_atom,
                                        int k, md_gpu_pair_entry entry, unsigned close,
                                        unsigned joined) {
    for (unsigned left = close | joined; left; left &= left - 1) {
        int atom = first_atom + __ffs(left) - 1;
        if (left & -left & joined || md_fixed_points_forward(cluster_neighbor(l, r, atom, entry).d))
            enqueue(l, r, PAIR_QUEUE, {atom, k});
    }
}

// Adds the pairs of the cluster's atoms of one element, which have a bit in `members`. The sweep's
// first atom is number `first` of the cluster.
template <bool Morse, int Values>
__device__ inline void sweep_row(const launch &l, const rebo_launch &r, const cluster_row &start,
                                 int first, int element, unsigned members,
                                 cluster_sweep<Values> &sweep) {
    int cluster = start.cluster, length = start.length, k = lane();
    if (k >= length)
        return;
    const md_gpu_pair_entry *row = row_of_cluster(r.cluster_list, cluster);
    // The next neighbour, and the entry after it, arrive while this one is computed.
    listed_atom next = load_listed_atom(l, r, start.first);
    md_gpu_pair_entry after = start.second;
    const uint16_t *marks = marks_of_cluster(r, cluster);
    unsigned next_mark = marks[k];
    for (; k < length; k += 32) {
        auto [entry, neighbor, species] = next;
        next = load_listed_atom(l, r, after);
        after = row[min(k + 64, length - 1)];
        shift_to_image(l, entry, neighbor);
        int other = r.common.element[species];
        const md_airebo_radial radial = md_airebo_distant(&r.common, element + other);
        unsigned mark = next_mark >> first, close = 0;
        next_mark = marks[min(k + 32, length - 1)];
        unsigned listed = tag_of(entry) >> first & members & ~mark;
#pragma unroll
        for (int m = 0; m < sweep.ATOMS; m++) {
            md_real d[3], r2 = sweep.vector_to(m, neighbor, d);
            close |= md_airebo_add_distant(&radial, Morse, listed & 1U << m, d, r2, md_rsqrt(r2),
                                           sweep.sum[m])
                     << m;
        }
        queue_near_pairs(l, r, cluster * MD_GPU_CLUSTER + first, k, entry, close,
                         mark >> PARTLY_JOINED & listed);
    }
}

// The whole warp calls this.
template <int Values>
__device__ inline void sum_distant_pairs(const launch &l, const rebo_launch &r,
                                         const cluster_row &row) {
#pragma unroll 1
    for (int first = 0; first < MD_GPU_CLUSTER; first += cluster_sweep<Values>::ATOMS) {
        cluster_sweep<Values> sweep(r.atoms.strain);
        int atom = row.cluster * MD_GPU_CLUSTER + first + lane();
#pragma unroll
        for (int m = 0; m < sweep.ATOMS; m++)
            load_position(l, min(atom - lane() + m, l.count - 1), sweep.x[m]);
        bool member = lane() < sweep.ATOMS && atom < l.count;
        int species = member && r.multi_element ? l.info[atom].species : 0;
#pragma unroll 1
        for (int element = MD_REBO_CARBON; element <= MD_REBO_HYDROGEN; element++) {
            unsigned members = __ballot_sync(~0U, member && r.common.element[species] == element);
            if (members && r.common.morse)
                sweep_row<true>(l, r, row, first, element, members, sweep);
            else if (members)
                sweep_row<false>(l, r, row, first, element, members, sweep);
        }
        sweep.store(r.atoms.sums, MD_AIREBO_PART, r.common.distant_units, member ? atom : -1);
    }
}

} // namespace MD_PRECISION
