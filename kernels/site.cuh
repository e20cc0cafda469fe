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
    bool alloy;
    const uint16_t *link;
};

MD_INLINE int md_crowd_bond(const md_crowd_source *source, int j, md_real d[3]) {
#ifdef __CUDA_ARCH__
    using namespace MD_PRECISION;
    bond_vector(source->link[j], d);
    return source->alloy ? shared().species[slot_of(source->link[j])] : 0;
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

__device__ inline void post(const launch &l, const tile &t, uint32_t link,
                            const md_real gradient[3]) {
    if (slot_of(link) < t.own)
        for (int c = 0; c < 3; c++)
            inbox(l, slot_of(link), rank_of(link))[c] = gradient[c];
}

// Whether the link is within the cutoff. If not, its inbox gets zeros.
__device__ inline bool is_bond(const launch &l, const tile &t, uint32_t link) {
    md_real d[3];
    bond_vector(link, d);
    if (slot_of(link) != threadIdx.x && md_real_dot(d, d) < l.cutoff2)
        return true;
    const md_real nothing[3] = {0, 0, 0};
    post(l, t, link, nothing);
    return false;
}

template <bool Alloy>
__device__ inline site_result evaluate_crowd(const launch &l, const tile &t, int links) {
    uint16_t bonds[MD_MAX_BONDS];
    md_real by_length[MD_MAX_BONDS], by_zeta[MD_MAX_BONDS];
    md_crowd_source source = {Alloy, bonds};
    md_crowd crowd = {&source, l.table,   Alloy ? shared().species[threadIdx.x] : 0,
                      0,       by_length, by_zeta};
#pragma unroll 1
    for (int k = 0; k < max(links, 3); k++) {
        uint16_t link = link_entry(l.tiles, threadIdx.x, k);
        if (is_bond(l, t, link))
            bonds[crowd.count++] = link;
    }

    site_result result = {md_crowd_energy(&crowd), {0, 0, 0}};
    for (int j = 0; j < crowd.count; j++) {
        md_real gradient[3];
        md_crowd_gradient(&crowd, j, gradient);
        post(l, t, bonds[j], gradient);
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
        if (!is_bond(l, t, link)) {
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
__device__ inline bool load_trio(const launch &l, const site &s, md_trio &trio) {
    int species = Alloy ? shared().species[threadIdx.x] : 0;
    trio.angle = Alloy ? l.table->triple[species][0][0].angle : l.angle;
    bool plain = true;
#pragma unroll
    for (int j = 0; j < 3; j++) {
        trio.pair[j] =
            Alloy ? l.table->pair[species][shared().species[slot_of(s.link[j])]] : l.pair;
        bond_vector(s.link[j], trio.d[j]);
        md_real r2 = md_real_dot(trio.d[j], trio.d[j]);
        bool present = j < s.count && r2 < l.cutoff2;
        trio.present[j] = present;
        plain &= !present || r2 < trio.pair[j].plain2;
    }
    return plain;
}

template <bool Alloy>
__device__ inline site_result evaluate_site(const launch &l, const tile &t, site s) {
    bool few = s.count <= 3 || pick_three(l, t, s);
    md_trio trio;
    if (__builtin_expect(!(load_trio<Alloy>(l, s, trio) && few), 0))
        return evaluate_crowd<Alloy>(l, t, s.count);
    site_result result;
    md_real gradient[3][3];
    result.energy = md_trio_energy(&trio, gradient);
#pragma unroll
    for (int k = 0; k < 3; k++) {
        post(l, t, s.link[k], gradient[k]);
        result.force[k] = gradient[0][k] + gradient[1][k] + gradient[2][k];
    }
    return result;
}

// F_i = sum_j dU_i/dr_ij - sum_j dU_j/dr_ji, for an own atom once all sites have posted.
__device__ inline void gather_force(const launch &l, const site &s, md_real force[3]) {
#pragma unroll
    for (int k = 0; k < 3; k++)
        for (int c = 0; c < 3; c++)
            force[c] -= inbox(l, threadIdx.x, k)[c];
#pragma unroll 1
    for (int k = 3; k < s.count; k++)
        for (int c = 0; c < 3; c++)
            force[c] -= inbox(l, threadIdx.x, k)[c];
}

// W_i = sum_j r_ij (x) dU_j/dr_ji, likewise.
__device__ inline void gather_virial(const launch &l, const site &s, md_real virial[9]) {
    for (int k = 0; k < s.count; k++) {
        md_real d[3];
        bond_vector(link_entry(l.tiles, threadIdx.x, k), d);
        const md_real *gradient = inbox(l, threadIdx.x, k);
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                virial[3 * a + b] = md_fma(d[a], gradient[b], virial[3 * a + b]);
    }
}

} // namespace MD_PRECISION
