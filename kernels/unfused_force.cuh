// The launches of whichever bonded force runs without being fused into the step.
#pragma once

#include "nep.cuh"
#include "rebo.cuh"

namespace MD_PRECISION {

struct unfused_force {
    bool is_nep;
    union {
        rebo_launch rebo;
        nep_launch nep;
    };

    __host__ __device__ const md_force_sums &sums() const {
        return is_nep ? nep.sums : rebo.atoms.sums;
    }
};

// A step that is `observed` also computes energies and virials.
inline unfused_force unfused_force_of(const md_gpu_system &system, bool observed) {
    unfused_force force = {system.unfused.force == MD_BONDED_nep};
    if (force.is_nep)
        force.nep = nep_launch_of(system, observed);
    else
        force.rebo = rebo_launch_of(system, observed);
    return force;
}

__host__ __device__ inline void launch_force(const launch &l, const unfused_force &force,
                                             chain launches) {
    if (force.is_nep)
        launch_nep(l, force.nep, launches);
    else
        launch_rebo(l, force.rebo, launches);
}

} // namespace MD_PRECISION
