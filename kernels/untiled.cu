// The steps of untiled.cuh, whose second launch gathers the partial forces and integrates.
#include "unfused_step.cuh"
#include "untiled.cuh"
#include "workspace.cuh"

namespace MD_PRECISION {

static __device__ int place_among(int4 partners, int atom) {
    int place = partners.w == atom ? 3 : -1;
    place = partners.z == atom ? 2 : place;
    place = partners.y == atom ? 1 : place;
    return partners.x == atom ? 0 : place;
}

// Sets dU_j/dr_ji for four of an atom's bonds, from bond `first` on, and zeros where it has no
// more. The cell is wide enough that two atoms have at most one bond. That bond can be missing at
// its other end only in a step that has set the stop flag.
static __device__ void load_partial_forces(const launch &l, const untiled_bonds &u, int atom,
                                           int first, tagged_vector partial[4]) {
    int4 mine = u.partners[size_t(first / 4) * l.count + atom];
    const int other[4] = {mine.x, mine.y, mine.z, mine.w};
    int4 theirs[4];
#pragma unroll
    for (int j = 0; j < 4; j++)
        theirs[j] = u.partners[other[j] < 0 ? atom : other[j]];
    int bond[4];
    bool missing = false;
#pragma unroll
    for (int j = 0; j < 4; j++) {
        bond[j] = place_among(theirs[j], atom);
        missing |= (other[j] >= 0) & (bond[j] < 0);
    }
#pragma unroll
    for (int j = 0; j < 4 && missing; j++)
#pragma unroll 1
        for (int later = 4; other[j] >= 0 && bond[j] < 0 && later < u.capacity; later += 4) {
            int place = place_among(u.partners[size_t(later / 4) * l.count + other[j]], atom);
            bond[j] = place < 0 ? -1 : later + place;
        }
#pragma unroll
    for (int j = 0; j < 4; j++)
        partial[j] = other[j] < 0 || bond[j] < 0 ? tagged_vector{}
                                                 : u.gradient[size_t(bond[j]) * l.count + other[j]];
}

static __device__ void force_of(const launch &l, const untiled_bonds &u, int atom,
                                md_real force[3]) {
    tagged_vector sum = u.own[atom], partial[4];
    auto subtract_from = [&](int first) {
        load_partial_forces(l, u, atom, first, partial);
#pragma unroll
        for (int k = 0; k < 12; k++)
            sum.of[k % 3] -= partial[k / 3].of[k % 3];
    };
    subtract_from(0); // outside the loop, so that its loads go out with the caller's
#pragma unroll 1
    for (int first = 4; first < sum.tag; first += 4)
        subtract_from(first);
    for (int c = 0; c < 3; c++)
        force[c] = sum.of[c];
}

static __device__ void virial_of(const launch &l, const untiled_bonds &u, int atom,
                                 md_real virial[9]) {
    for (int k = 0; k < 9; k++)
        virial[k] = 0;
#pragma unroll 1
    for (int first = 0, count = u.own[atom].tag; first < count; first += 4) {
        tagged_vector partial[4];
        load_partial_forces(l, u, atom, first, partial);
#pragma unroll
        for (int j = 0; j < 4 && first + j < count; j++) {
            tagged_vector d = u.vector[size_t(first + j) * l.count + atom];
            for (int a = 0; a < 3; a++)
                md_real_axpy(d.of[a], partial[j].of, &virial[3 * a]);
        }
    }
}

static __device__ md_real energy_of(const untiled_bonds &u, int atom) {
    return u.energy[atom];
}

// Points at the arrays, and returns the bytes that they take.
static size_t divide_workspace(const md_gpu_system &system, untiled_bonds &u) {
    workspace space = {system.unfused.workspace};
    size_t atoms = system.count;
    u.list = u.pruned = system.list[MD_GPU_BOND_LIST];
    u.capacity = MD_GPU_UNTILED_BONDS * int(system.unfused.queue_capacity / atoms);
    space.take(u.pruning_step, 2);
    space.take(u.pruned.entry, max(min(u.list.width, LONGEST_PRUNED_ROW), LOADED_AT_ONCE) * atoms);
    space.take(u.pruned.length, atoms);
    for (fixed *&coordinate : u.pruned_position)
        space.take(coordinate, atoms);
    space.take(u.partners, u.capacity / 4 * atoms);
    space.take(u.vector, u.capacity * atoms);
    space.take(u.gradient, u.capacity * atoms);
    space.take(u.own, atoms);
    space.take(u.energy, atoms);
    return space.used;
}

size_t untiled::workspace_bytes(const md_gpu_system *system) {
    untiled_bonds u = {};
    return divide_workspace(*system, u);
}

// In angstrom. The skin has grown if the atoms move fast, and then a wider margin pays too.
static double pruning_margin(double skin) {
    return 0.5 + 0.1 * (skin - MD_SKIN);
}

static untiled_bonds compute_forces(const md_gpu_system *system, const launch &l, bool observed) {
    untiled_bonds u = {};
    divide_workspace(*system, u);
    double margin = pruning_margin(system->criterion.skin);
    u.is_new = system->step == system->first_step;
    u.pruned_range2 = md_real(pow(system->criterion.cutoff + margin, 2));
    u.longest_move = float(margin / 2 - 1e-3); // less a margin for fp32 rounding
    u.strain = strain_of_step(*system);
    u.keeps_vectors = values_of_step(*system, observed) == MD_ADDED_VALUES;
    launch_untiled_bonds(*system, l, u);
    return u;
}

using steps = unfused_steps<compute_forces>;

cudaError_t untiled::nve_step(const md_gpu_system *system) {
    return steps::nve<STEP>(system);
}

cudaError_t untiled::nve_finish(const md_gpu_system *system) {
    return steps::nve<FINISH>(system);
}

cudaError_t untiled::coupled_step(const md_gpu_system *system) {
    return steps::coupled(system, false);
}

cudaError_t untiled::coupled_finish(const md_gpu_system *system) {
    return steps::coupled(system, true);
}

} // namespace MD_PRECISION
