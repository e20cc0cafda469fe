// The pairs of the interlayer force, for one cluster. All sums are integers, so the order of a row
// changes no bit.
#pragma once

#include "base/cuda_limits.h"
#include "cluster_sweep.cuh"
#include "interlayer.cuh"

namespace MD_PRECISION {

template <bool OneSpecies>
constexpr unsigned LAYER_FORM =
    OneSpecies ? MD_INTERLAYER_DAMPED | MD_INTERLAYER_POLYNOMIAL : MD_INTERLAYER_ANY_FORM;

__device__ inline layer_atom load_image(const launch &l, const interlayer_launch &f,
                                        md_gpu_pair_entry entry) {
    layer_atom atom = f.atoms[entry.atom];
    shift_to_image(l, entry, atom.x);
    return atom;
}

// ---- Far pairs: a lane for each listed atom ----

template <int Values, bool OneSpecies>
__device__ inline void sweep_far_row(const launch &l, const interlayer_launch &f, int cluster,
                                     int first) {
    cluster_sweep<Values> sweep(f.strain);
    int species[sweep.ATOMS], place = cluster * MD_GPU_CLUSTER + first;
#pragma unroll
    for (int m = 0; m < sweep.ATOMS; m++) {
        layer_atom member = f.atoms[member_at(f.far_list, min(place + m, l.count - 1))];
        memcpy(sweep.x[m], member.x, sizeof member.x);
        species[m] = member.species;
    }
    const md_gpu_pair_entry *row = row_of_cluster(f.far_list, cluster);
    int length = f.far_list.length[cluster];
    md_gpu_pair_entry next = lane() < length ? row[lane()] : md_gpu_pair_entry{};
    for (int k = lane(); k < length; k += 32) {
        md_gpu_pair_entry entry = next;
        next = row[min(k + 32, length - 1)]; // it arrives while this one is computed
        layer_atom other = load_image(l, f, entry);
#pragma unroll
        for (int m = 0; m < sweep.ATOMS; m++) {
            md_real d[3], r2 = sweep.vector_to(m, other.x, d);
            md_interlayer_add_far(&f.common,
                                  OneSpecies ? &f.far : &f.table->far[species[m]][other.species],
                                  LAYER_FORM<OneSpecies>, tag_of(entry) >> first & 1U << m, d, r2,
                                  md_rsqrt(r2), sweep.sum[m]);
        }
    }
    bool stores = lane() < sweep.ATOMS && place + lane() < l.count;
    sweep.store(f.sums, 0, f.common.units, stores ? member_at(f.far_list, place + lane()) : -1);
}

template <int Values, bool OneSpecies>
__device__ inline void sum_far_pairs(const launch &l, const interlayer_launch &f, int cluster) {
#pragma unroll 1
    for (int first = 0; first < MD_GPU_CLUSTER; first += cluster_sweep<Values>::ATOMS)
        sweep_far_row<Values, OneSpecies>(l, f, cluster, first);
}

// ---- Near pairs: a few lanes for each atom of the cluster ----

__device__ inline md_real vector_between(const layer_atom &from, const layer_atom &to,
                                         const md_real *strain, md_real d[3]) {
    const fixed exact[3] = {to.x[0] - from.x[0], to.x[1] - from.x[1], to.x[2] - from.x[2]};
    return md_fixed_vector(exact, strain, d);
}

// Scatters the forces that act through the normal of `atom`. Each of three lanes takes a neighbour.
__device__ inline void scatter_normal(const launch &l, const interlayer_launch &f,
                                      const md_force_sums &sums, int atom, int k,
                                      const md_real by_normal[3]) {
    const normal_neighbors neighbors = f.neighbors[atom];
    if (neighbors.count < 2 || k >= min(neighbors.count, MD_NORMAL_NEIGHBORS))
        return;
    md_real all[MD_NORMAL_NEIGHBORS][3], gradient[3], offset[3];
    md_interlayer_normal_gradients(neighbors.v, &f.normals[atom], by_normal, all);
    for (int c = 0; c < 3; c++) {
        gradient[c] = k == 0 ? all[0][c] : k == 1 ? all[1][c] : all[2][c];
        offset[c] = f.neighbors[atom].v[k][c];
    }
    // The far pairs may overwrite the NaN with which a scatter marks too large an addend.
    if (!(md_real_dot(gradient, gradient) <
          md_real(MD_LARGEST_SCATTERED * MD_LARGEST_SCATTERED / 64)))
        raise_stop_flag(l, l.step, MD_GPU_BLEW_UP);
    md_force_sums_scatter(&sums, f.neighbors[atom].atom[k], offset, gradient, 0);
    const md_real here[3] = {0, 0, 0}, opposite[3] = {-gradient[0], -gradient[1], -gradient[2]};
    md_force_sums_scatter(&sums, atom, here, opposite, 0);
}

// The whole warp screens a row from entry `first` on, a lane for each entry, until the row ends or
// some atom's places may be full. Moves `first` on, and returns the count of this lane's member.
__device__ inline int screen_row(const launch &l, const interlayer_launch &f, const md_real *strain,
                                 const md_gpu_pair_entry *row, int length, int &first,
                                 const layer_atom &me, near_places &found) {
    layer_atom member[MD_GPU_CLUSTER];
    int count[MD_GPU_CLUSTER] = {}, most = 0, mine = 0;
#pragma unroll
    for (int m = 0; m < MD_GPU_CLUSTER; m++)
        for (int c = 0; c < 3; c++)
            member[m].x[c] = __shfl_sync(~0U, me.x[c], m * LANES_PER_MEMBER);
    for (int place = lane(); first < length && most <= found.MOST - 32 && place < UINT16_MAX - 31;
         first += 32, place += 32) {
        md_gpu_pair_entry entry =
            first + lane() < length ? row[first + lane()] : md_gpu_pair_entry{};
        const layer_atom other = load_image(l, f, entry);
#pragma unroll
        for (int m = 0; m < MD_GPU_CLUSTER; m++) {
            md_real d[3];
            bool near = (vector_between(member[m], other, strain, d) < f.common.near2) &
                        bool(tag_of(entry) & 1U << m);
            unsigned lanes = __ballot_sync(~0U, near);
            if (near)
                found.place[m][count[m] + __popc(lanes & ((1U << lane()) - 1))] = uint16_t(place);
            count[m] += __popc(lanes);
            most = max(most, count[m]);
        }
    }
#pragma unroll
    for (int m = 0; m < MD_GPU_CLUSTER; m++)
        mine = m == member_of_lane() ? count[m] : mine;
    return mine;
}

// Only about a third of a row is near any one atom, so the row is screened first.
template <int Values, bool OneSpecies>
__device__ inline void sum_near_pairs(const launch &l, const interlayer_launch &f, int cluster) {
    constexpr int SUMS = MD_NEAR_ADDED + Values;
    int place = cluster * MD_GPU_CLUSTER + member_of_lane();
    int atom = member_at(f.near_list, min(place, l.count - 1));
    const layer_atom me = f.atoms[atom];
    const layer_normal normal = f.normals[atom];
    const md_real *strain = Values == MD_FORCE_VALUES ? nullptr : f.strain;
    const md_gpu_pair_entry *row = row_of_cluster(f.near_list, cluster);

    extern __shared__ near_places places_by_warp[];
    near_places &found = places_by_warp[threadIdx.x / 32];
    long long sum[SUMS] = {};
    md_real magnitude = 0, d[3];
    for (int first = 0, length = f.near_list.length[cluster]; first < length;) {
        const md_gpu_pair_entry *screened = row + first;
        int count = screen_row(l, f, strain, row, length, first, me, found);
        __syncwarp(); // the places are in shared memory
        for (int k = lane() % LANES_PER_MEMBER; k < count; k += LANES_PER_MEMBER) {
            md_gpu_pair_entry entry = screened[found.place[member_of_lane()][k]];
            const layer_atom other = load_image(l, f, entry);
            const layer_normal other_normal = f.normals[entry.atom];
            md_real value[MD_NEAR_VALUES], r2 = vector_between(me, other, strain, d);
            md_interlayer_near(&f.common,
                               OneSpecies ? &f.near : &f.table->near[me.species][other.species],
                               &f.table->near[other.species][me.species], LAYER_FORM<OneSpecies>,
                               true, d, r2, normal.n, other_normal.n, value);
#pragma unroll
            for (int s = 0; s < SUMS; s++) {
                magnitude += fabs(value[s]);
                sum[s] += MD_LIBM(llrint)(value[s] * MD_REAL(MD_SCATTERED_UNITS));
            }
        }
        __syncwarp(); // they are read before the next are stored
    }
    if (!(sum_lanes<LANES_PER_MEMBER>(magnitude) < md_real(MD_CUDA_MAX_PAIR_SUM)))
        raise_stop_flag(l, l.step, MD_GPU_BLEW_UP);

    md_real by_normal[3];
#pragma unroll
    for (int s = 0; s < SUMS; s++) {
        long long total = sum_lanes<LANES_PER_MEMBER>(sum[s]);
        if (s < MD_NEAR_ADDED)
            by_normal[s] = md_real(total) * MD_REAL(1 / MD_SCATTERED_UNITS);
        else if (lane() % LANES_PER_MEMBER == LANES_PER_MEMBER - 1 && place < l.count)
            atomicAdd(reinterpret_cast<unsigned long long *>(
                          md_force_sums_scattered(&f.sums, s - MD_NEAR_ADDED, atom)),
                      static_cast<unsigned long long>(total));
    }
    md_force_sums sums = f.sums;
    sums.values = Values;

    if (place < l.count)
        scatter_normal(l, f, sums, atom, lane() % LANES_PER_MEMBER, by_normal);
}

} // namespace MD_PRECISION
