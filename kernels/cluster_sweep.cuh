// Sums over the distant pairs of a cluster. A warp takes the cluster. Each lane loads one listed
// neighbour at a time, and pairs it with the cluster's atoms, whose positions and sums stay in
// registers.
#pragma once

#include "forces/distant_sums.h"
#include "forces/force_sums.h"
#include "list_entry.cuh"
#include "warp.cuh"

namespace MD_PRECISION {

// Those atoms of a cluster that one sweep over its row takes: as many as the registers hold.
template <int Values> struct cluster_sweep {
    static constexpr bool FORCES_ONLY = Values == MD_FORCE_VALUES;
    static constexpr int ATOMS = MD_GPU_CLUSTER / (FORCES_ONLY ? 1 : 2) / (MD_DOUBLE ? 2 : 1);

    fixed x[ATOMS][3];
    md_real_bits sum[ATOMS][MD_DISTANT_SUMS];
    md_real strain[9]; // a moving cell needs the virial, so forces alone need no strain

    __device__ explicit cluster_sweep(const md_real *cell_strain) : sum{} {
        for (int k = 0; k < 9 && !FORCES_ONLY; k++)
            strain[k] = cell_strain ? cell_strain[k] : 0;
    }

    // As md_fixed_vector, from atom m to a position.
    __device__ md_real vector_to(int m, const fixed to[3], md_real d[3]) const {
        const fixed exact[3] = {to[0] - x[m][0], to[1] - x[m][1], to[2] - x[m][2]};
        return md_fixed_vector(exact, FORCES_ONLY ? nullptr : strain, d);
    }

    // The whole warp calls this. Lane m stores the sums of atom m as a part of `atom`, unless it
    // passes -1.
    __device__ void store(const md_force_sums &sums, int part, md_real units, int atom) const {
        md_real_bits mine[MD_DISTANT_SUMS] = {};
#pragma unroll
        for (int m = 0; m < ATOMS; m++)
#pragma unroll
            for (int s = 0; s < (FORCES_ONLY ? MD_DISTANT_ENERGY : MD_DISTANT_SUMS); s++) {
                md_real_bits total = sum_lanes(sum[m][s]);
                mine[s] = lane() == m ? total : mine[s];
            }
#pragma unroll
        for (int v = 0; v < Values; v++)
            if (atom >= 0)
                *md_force_sums_part(&sums, part, v, atom) = md_distant_value(units, mine, v);
    }
};

} // namespace MD_PRECISION
