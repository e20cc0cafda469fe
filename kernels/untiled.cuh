// The Tersoff potential with a thread for each atom, in place of tiles. Where most atoms are
// irregular, as in a hot sheet or in silicon, tiles have thick halos and need their second pass at
// every step. A step here has two launches, and gives the same bits as the stencil:
//
// 1. untiled_bonds.cu finds each atom's bonds, and stores their partial forces in device memory.
// 2. untiled.cu gathers those from the other ends, and integrates.
//
// The first launch searches a pruned list, of the pairs that were within the cutoff and a margin at
// a recent step. It prunes the Verlet list again when an atom has moved nearly half the margin.
#pragma once

#include "list_entry.cuh"

namespace MD_PRECISION {

constexpr int LONGEST_PRUNED_ROW = MD_MAX_BONDS, LOADED_AT_ONCE = 4;

struct __align__(16) tagged_vector {
    md_real of[3];
    int tag;
};

// Arrays with two indices are [entry or bond][atom], and the bonds of an atom are in order of id.
struct untiled_bonds {
    md_gpu_list list, pruned;
    fixed *pruned_position[3];
    uint32_t *pruning_step; // [parity] the next such step at which to prune
    bool is_new;            // whether this step must prune in any case
    md_real pruned_range2;
    float longest_move; // for which the pruned list stays complete

    const md_real *strain;
    int capacity;            // the bonds that an atom has room for, a multiple of four
    bool keeps_vectors;      // if not, `vector` holds only the bonds of atoms on the general path
    int4 *partners;          // the other ends of four bonds, or -1
    tagged_vector *vector;   // r_ij, and the other end
    tagged_vector *gradient; // dU_i/dr_ij
    tagged_vector *own;      // [atom] the sum of its gradients, and its number of bonds
    md_real *energy;
};

void launch_untiled_bonds(const md_gpu_system &system, const launch &l, const untiled_bonds &u);

} // namespace MD_PRECISION
