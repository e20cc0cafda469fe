// An entry of an md_gpu_list. Its code has a signed byte for the periodic image along each axis,
// and above them a tag: a species, or a bit for each atom of a cluster.
#pragma once

#include "launch.cuh"
#include "warp.cuh"

namespace MD_PRECISION {

constexpr int TAG_SHIFT = 24;

__device__ inline md_gpu_pair_entry list_entry(int atom, const int image[3], uint32_t tag) {
    for (int k = 0; k < 3; k++)
        tag = tag << 8 | uint8_t(image[k]);
    return {atom, tag};
}

__device__ inline uint32_t tag_of(md_gpu_pair_entry entry) {
    return entry.code >> TAG_SHIFT;
}

__device__ inline int image_of(md_gpu_pair_entry entry, int axis) {
    return int8_t(entry.code >> 8 * (2 - axis));
}

// Rises with the image, and ranks two images alike wherever the cell's boundary lies.
__device__ inline uint32_t image_order(md_gpu_pair_entry entry) {
    return (entry.code ^ 0x808080) & 0xffffff;
}

__device__ inline void load_position(const launch &l, int atom, fixed x[3]) {
    for (int c = 0; c < 3; c++)
        x[c] = l.from.position[c][atom];
}

__device__ inline void shift_to_image(const launch &l, md_gpu_pair_entry entry, fixed x[3]) {
    if (entry.code % (1 << TAG_SHIFT) == 0)
        return;
    for (int k = 0; k < 3; k++)
        for (int c = 0; c < 3; c++)
            x[c] += fixed(image_of(entry, k)) * l.cell[k][c];
}

__device__ inline const md_gpu_pair_entry *row_of_cluster(const md_gpu_list &list, int cluster) {
    return list.entry + size_t(cluster) * list.width;
}

// The atom at this place among the clusters.
__device__ inline int member_at(const md_gpu_list &list, int place) {
    return list.order ? list.order[place] : place;
}

// Where the lanes of a warp share out the atoms of its cluster.
constexpr int LANES_PER_MEMBER = 32 / MD_GPU_CLUSTER;

__device__ inline int member_of_lane() {
    return lane() / LANES_PER_MEMBER;
}

__host__ __device__ inline int cluster_count(int atoms) {
    return (atoms - 1) / MD_GPU_CLUSTER + 1;
}

} // namespace MD_PRECISION
