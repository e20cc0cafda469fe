// One site's share of the stencil: its energy U_i, and dU_i/dr_ij for each link, which it keeps
// as its own force and posts to the inbox at the link's far end.
//
// Links are the pairs that were near the cutoff when the lists were built. Which of them are bonds,
// and whether they make a trio, is decided from the present positions alone.
#pragma once

#include "physics/tersoff_crowd.h"
#include "physics/tersoff_trio.h"
#include "tile.cuh"

struct md_crowd_source {
    const MD_PRECISION::word (*position)[3];
    const uint8_t *species; // NULL unless an alloy
    uint16_t link[MD_MAX_BONDS];
};

MD_INLINE int md_crowd_bond(const md_crowd_source *source, int j, md_real d[3]) {
#ifdef __CUDA_ARCH__
    int slot = MD_PRECISION::slot_of(source->link[j]);
    MD_PRECISION::bond_vector(source->position, threadIdx.x, slot, d);
    return source->species ? source->species[slot] : 0;
#else
    return 0;
#endif
}

namespace MD_PRECISION {

// A site with fewer than three links is padded with links to itself.
struct site {
    int count;
    uint32_t link[3];
};

struct site_result {
    md_real energy, force[3];
};

__device__ inline site load_site(const launch &l) {
    site s;
    s.count = link_entry(l.tiles, threadIdx.x, -1);
    for (int k = 0; k < 3; k++)
        s.link[k] = link_entry(l.tiles, threadIdx.x, k);
    return s;
}

__device__ inline void post(const tile &t, int depth, uint32_t link, const md_real gradient[3]) {
    if (slot_of(link) < t.own)
        for (int c = 0; c < 3; c++)
            t.inbox[slot_of(link) * depth + rank_of(link)][c] = gradient[c];
}

// Whether the link is within the cutoff. If not, its inbox gets zeros.
__device__ inline bool is_bond(const tile &t, int depth, md_real cutoff2, uint32_t link) {
    md_real d[3];
    bond_vector(t.position, threadIdx.x, slot_of(link), d);
    if (slot_of(link) != threadIdx.x && md_real_dot(d, d) < cutoff2)
        return true;
    const md_real nothing[3] = {0, 0, 0};
    post(t, depth, link, nothing);
    return false;
}

// Out of line, so that its stack and registers do not weigh on the trio. `links` is the site's
// column, with `stride` between entries.
static __device__ __noinline__ site_result evaluate_crowd(tile t, const md_tersoff_table *table,
                                                          md_real cutoff2, int depth,
                                                          const uint16_t *links, int stride,
                                                          int count) {
    md_crowd_source source;
    source.position = t.position;
    source.species = t.species;
    md_crowd crowd;
    crowd.source = &source;
    crowd.table = table;
    crowd.species = t.species ? t.species[threadIdx.x] : 0;
    crowd.count = 0;
    for (int k = 0; k < max(count, 3); k++)
        if (is_bond(t, depth, cutoff2, links[k * stride]))
            source.link[crowd.count++] = links[k * stride];

    site_result result = {md_crowd_energy(&crowd), {0, 0, 0}};
    for (int j = 0; j < crowd.count; j++) {
        md_real gradient[3];
        md_crowd_gradient(&crowd, j, gradient);
        post(t, depth, source.link[j], gradient);
        for (int c = 0; c < 3; c++)
            result.force[c] += gradient[c];
    }
    return result;
}

// For a site with more than three links: puts its bonds in `s.link`, and says if they all fit.
__device__ inline bool pick_three(const launch &l, const tile &t, site &s) {
    int bonds = 0;
    uint32_t idle = 0;
#pragma unroll 1
    for (int k = 0; k < s.count; k++) {
        uint32_t link = link_entry(l.tiles, threadIdx.x, k);
        if (!is_bond(t, l.tiles.depth, l.cutoff2, link)) {
            idle = link;
            continue;
        }
        for (int j = 0; j < 3; j++)
            s.link[j] = j == bonds ? link : s.link[j];
        bonds++;
    }
    for (int j = 0; j < 3; j++)
        s.link[j] = j < bonds ? s.link[j] : idle;
    return bonds <= 3;
}

// Fills the trio, and says if it is one.
template <bool Alloy>
__device__ inline bool load_trio(const launch &l, const tile &t, const site &s, md_trio &trio) {
    int species = Alloy ? t.species[threadIdx.x] : 0;
    trio.angle = Alloy ? l.table->triple[species][0][0].angle : l.angle;
    bool plain = true;
#pragma unroll
    for (int j = 0; j < 3; j++) {
        int slot = slot_of(s.link[j]);
        trio.pair[j] = Alloy ? l.table->pair[species][t.species[slot]] : l.pair;
        bond_vector(t.position, threadIdx.x, slot, trio.d[j]);
        md_real r2 = md_real_dot(trio.d[j], trio.d[j]);
        bool present = j < s.count && r2 < l.cutoff2;
        trio.present[j] = present;
        plain &= !present || r2 < trio.pair[j].plain2;
    }
    return plain;
}

template <bool Alloy> __device__ inline site_result evaluate_site(const launch &l, tile t, site s) {
    bool few = s.count <= 3 || pick_three(l, t, s);
    md_trio trio;
    if (!(load_trio<Alloy>(l, t, s, trio) && few)) {
        t.species = Alloy ? t.species : nullptr;
        return evaluate_crowd(t, l.table, l.cutoff2, l.tiles.depth,
                              &link_entry(l.tiles, threadIdx.x, 0), l.tiles.site_stride, s.count);
    }
    site_result result;
    md_real gradient[3][3];
    result.energy = md_trio_energy(&trio, gradient);
#pragma unroll
    for (int k = 0; k < 3; k++) {
        post(t, l.tiles.depth, s.link[k], gradient[k]);
        result.force[k] = gradient[0][k] + gradient[1][k] + gradient[2][k];
    }
    return result;
}

// F_i = sum_j dU_i/dr_ij - sum_j dU_j/dr_ji, for an own atom once all sites have posted.
__device__ inline void gather_force(const launch &l, const tile &t, const site &s,
                                    md_real force[3]) {
    const md_real(*inbox)[3] = t.inbox + threadIdx.x * l.tiles.depth;
#pragma unroll
    for (int k = 0; k < 3; k++)
        for (int c = 0; c < 3; c++)
            force[c] -= inbox[k][c];
#pragma unroll 1
    for (int k = 3; k < s.count; k++)
        for (int c = 0; c < 3; c++)
            force[c] -= inbox[k][c];
}

// W_i = sum_j r_ij (x) dU_j/dr_ji, likewise.
__device__ inline void gather_virial(const launch &l, const tile &t, const site &s,
                                     md_real virial[9]) {
    for (int k = 0; k < s.count; k++) {
        md_real d[3];
        bond_vector(t.position, threadIdx.x, slot_of(link_entry(l.tiles, threadIdx.x, k)), d);
        const md_real *gradient = t.inbox[threadIdx.x * l.tiles.depth + k];
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                virial[3 * a + b] = md_fma(d[a], gradient[b], virial[3 * a + b]);
    }
}

} // namespace MD_PRECISION
