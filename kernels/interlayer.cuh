// The launches that compute the interlayer force, and add it to the pair forces. interlayer.cu has
// the kernels. The host launches them for the flat kernel, and a parent grid for the dynamic one.
#pragma once

#include "chained_launch.cuh"
#include "forces/force_sums.h"
#include "forces/interlayer_formula.h"
#include "list_entry.cuh"

namespace MD_PRECISION {

// What the partners of an atom need to know of it, in one load each.
struct __align__(16) layer_atom {
    fixed x[3];
    int species;
};

struct __align__(16) layer_normal : md_interlayer_normal{};

// The neighbours that define an atom's normal.
struct normal_neighbors {
    int count, atom[MD_NORMAL_NEIGHBORS];
    md_real v[MD_NORMAL_NEIGHBORS][3];
};

// How the force's sums go into md_gpu_pairs::added.
struct addition {
    md_real weight; // of the force and the virial
    bool with_energy;
    bool accumulates; // onto what is there already
};

struct interlayer_launch {
    bool wanted; // a step between impulses needs no interlayer force, unless it is observed
    md_interlayer_common common;
    const md_interlayer_table *table;
    const md_real *strain;

    // If the force acts on one species with no charge, these are its constants.
    bool one_species;
    md_interlayer_near_row near;
    md_interlayer_far_row far;

    md_gpu_list normal_list, near_list, far_list;
    layer_atom *atoms;
    layer_normal *normals;
    normal_neighbors *neighbors;
    md_force_sums sums; // the far pairs are its one part, and the rest is scattered
    md_real *added;
    addition adding;
};

interlayer_launch interlayer_launch_of(const md_gpu_system &system, bool observed);

constexpr int LAYER_BLOCK = 128;

// Where some near pairs of a cluster are in its row. Each warp has these in dynamic shared memory.
struct near_places {
    static constexpr int MOST = 128;
    uint16_t place[MD_GPU_CLUSTER][MOST + 4]; // the padding spreads the atoms over the banks
};

#define MD_INTERLAYER_KERNEL(name)                                                                 \
    __global__ void name(const __grid_constant__ launch l,                                         \
                         const __grid_constant__ interlayer_launch f)

MD_INTERLAYER_KERNEL(normals_kernel);
template <int Values, bool OneSpecies> MD_INTERLAYER_KERNEL(layer_pairs_kernel);
MD_INTERLAYER_KERNEL(add_interlayer_kernel);

template <int Values>
__host__ __device__ void launch_layer_pairs(const launch &l, const interlayer_launch &f,
                                            chain launches) {
    // Each cluster has a warp for its near pairs, and one for its far pairs.
    grid size = {2 * ((cluster_count(l.count) - 1) / (LAYER_BLOCK / 32) + 1), LAYER_BLOCK,
                 LAYER_BLOCK / 32 * sizeof(near_places)};
    if (f.one_species)
        launch_chained(layer_pairs_kernel<Values, true>, size, launches, l, f);
    else
        launch_chained(layer_pairs_kernel<Values, false>, size, launches, l, f);
}

__host__ __device__ inline void launch_interlayer(const launch &l, const interlayer_launch &f,
                                                  chain launches) {
    if (!f.wanted)
        return;
    launch_chained(normals_kernel, {blocks_for(l.count), BLOCK}, launches, l, f);
    if (f.sums.values == MD_FORCE_VALUES)
        launch_layer_pairs<MD_FORCE_VALUES>(l, f, launches);
    else
        launch_layer_pairs<MD_ADDED_VALUES>(l, f, launches);
    launch_chained(add_interlayer_kernel, {blocks_for(l.count), BLOCK}, launches, l, f);
}

} // namespace MD_PRECISION
