// The launches that compute NEP, in this order:
//
//   radial_sums     a thread for each atom: sums the radial inputs of the network, and lists the
//                   neighbours that are now within the radial and the angular cutoff
//   moments         a thread for each atom and group of angular functions: the angular inputs
//   network         a block for up to 64 atoms: the energies, and their derivatives by the inputs
//   forces          a thread for each atom and group scatters the angular gradients, as integers.
//   As
//                   many more gather the radial derivatives from both ends of each pair
//
// nep.cu and nep_network.cu have the kernels. The host launches them for the flat kernel, and a
// parent grid for the dynamic one.
#pragma once

#include "chained_launch.cuh"
#include "forces/force_sums.h"
#include "forces/nep/radial.h"
#include "list_entry.cuh"

namespace MD_PRECISION {

struct __align__(16) angular_neighbor {
    md_real d[3];
    unsigned code; // the atom, times MD_MAX_ELEMENTS, plus its species
};

// Rows of numbers for each atom. Those of MD_NEP_STRIDE atoms lie side by side, so that one row is
// a fixed distance from the next.
struct atom_rows {
    md_real *start;
    int rows;

    __device__ md_real *at(int atom, int row) const {
        return start + (size_t(atom / MD_NEP_STRIDE) * rows + row) * MD_NEP_STRIDE +
               atom % MD_NEP_STRIDE;
    }
};

struct nep_launch {
    md_nep_shape shape;
    const md_nep_table *table;
    const md_real *strain;
    md_gpu_list list; // each row is in order of species
    md_gpu_list near; // the entries that are now within the radial cutoff
    md_force_sums sums;

    angular_neighbor *angular; // [k][atom]
    int *angular_count;
    int angular_capacity;

    atom_rows input; // the network replaces them with the derivatives of U_i by them
    atom_rows moment;
    int network_atoms; // in a block of the network kernel
};

// A step that is `observed` also computes virials.
nep_launch nep_launch_of(const md_gpu_system &system, bool observed);

constexpr int NEP_BLOCK = 128, NETWORK_BLOCK = 256;
constexpr int ATOMS_PER_THREAD = 4; // of the network kernel
constexpr int SLOPE_PADDING = 8; // of its rows in shared memory, which spreads them over the banks

__device__ inline md_real *shared_reals() {
    extern __shared__ __align__(16) unsigned char dynamic_shared[];
    return reinterpret_cast<md_real *>(dynamic_shared);
}

#define MD_NEP_KERNEL(name)                                                                        \
    name(const __grid_constant__ launch l, const __grid_constant__ nep_launch n)

__global__ void MD_NEP_KERNEL(radial_sums_kernel);
// In mixed, the usual harmonics just fit in the registers that allow four blocks on a
// multiprocessor.
#define MD_NEP_ANGULAR_KERNEL(name)                                                                \
    __global__ void __launch_bounds__(NEP_BLOCK, MD_DOUBLE || L > MD_NEP_USUAL_L ? 1 : 4)          \
        MD_NEP_KERNEL(name)
template <int L> MD_NEP_ANGULAR_KERNEL(moments_kernel);
__global__ void MD_NEP_KERNEL(network_kernel);
template <int L> MD_NEP_ANGULAR_KERNEL(forces_kernel);

__host__ __device__ inline int divide_up(int count, int size) {
    return (count - 1) / size + 1;
}

__host__ __device__ inline int slope_stride(int atoms) {
    return atoms == MD_NEP_STRIDE ? atoms + SLOPE_PADDING : atoms;
}

// For each atom: the derivative by each neuron's sum, and each panel's part of the energy.
__host__ __device__ inline size_t network_shared_bytes(const md_nep_shape &shape, int atoms) {
    return sizeof(md_real) * slope_stride(atoms) * shape.neuron_panels * (MD_NEP_PANEL + 1);
}

template <int L>
__host__ __device__ void launch_nep_passes(const launch &l, const nep_launch &n, chain launches) {
    const md_nep_shape &shape = n.shape;
    launch_chained(radial_sums_kernel,
                   {divide_up(l.count, MD_NEP_STRIDE), MD_NEP_STRIDE,
                    sizeof(md_real) * MD_NEP_STRIDE * shape.terms[MD_NEP_RADIAL]},
                   launches, l, n);
    int warps = divide_up(l.count, 32);
    launch_chained(moments_kernel<L>, {divide_up(warps * shape.groups, NEP_BLOCK / 32), NEP_BLOCK},
                   launches, l, n);
    int wanted = n.network_atoms / ATOMS_PER_THREAD * max(shape.neuron_panels, shape.input_panels);
    launch_chained(network_kernel,
                   {divide_up(l.count, n.network_atoms),
                    min(32 * divide_up(wanted, 32), NETWORK_BLOCK),
                    network_shared_bytes(shape, n.network_atoms)},
                   launches, l, n);
    int turns = min(shape.groups, NEP_BLOCK / 32);
    size_t reals = 32 * turns * max(2 * 3 * turns, int(MD_ADDED_VALUES)); // angular, or radial
    launch_chained(forces_kernel<L>, {2 * warps, 32 * turns, sizeof(md_real) * reals}, launches, l,
                   n);
}

__host__ __device__ inline void launch_nep(const launch &l, const nep_launch &n, chain launches) {
    if (md_nep_compiled_l(&n.shape) == MD_NEP_USUAL_L)
        launch_nep_passes<MD_NEP_USUAL_L>(l, n, launches);
    else
        launch_nep_passes<MD_MAX_NEP_L>(l, n, launches);
}

} // namespace MD_PRECISION
