// The matrix products of nep_network.cu on tensor cores, in mixed and from compute capability 8.0
// on. TF32 has only 11 bits, so each operand is split in two, and three products give nearly the 24
// of fp32.
//
// A warp takes two panels of weights for the block's 64 atoms, as eight products of 16 x 8 by 8
// x 8. The PTX manual says which lane holds which element. Product j has the atoms whose index is j
// modulo 4 within one half of the block, so that a lane loads and stores four neighbouring atoms at
// once.
#pragma once

#include "nep.cuh"

namespace MD_PRECISION {

struct __align__(16) atom_values {
    md_real of[ATOMS_PER_THREAD];
};

// `wanted` has a bit for each of the four atoms.
__device__ inline void store_wanted(md_real *to, const atom_values &values, unsigned wanted) {
    if (wanted == (1 << ATOMS_PER_THREAD) - 1) {
        *reinterpret_cast<atom_values *>(to) = values;
        return;
    }
#pragma unroll
    for (int a = 0; a < ATOMS_PER_THREAD; a++)
        if (wanted >> a & 1)
            to[a] = values.of[a];
}

#if __CUDA_ARCH__ >= 800 && !MD_DOUBLE
constexpr bool HAS_TENSOR_CORES = true;
#else
constexpr bool HAS_TENSOR_CORES = false;
#endif

namespace tensor {

constexpr int STRIDE = MD_NEP_STRIDE + SLOPE_PADDING, HALF = MD_NEP_STRIDE / 2;

// A lane's results: for each of two panels, its row of that panel for four runs of four atoms.
struct results {
    atom_values run[2][4];
};

__device__ inline int row_of_lane() {
    return lane() / 4;
}

__device__ inline int first_atom_of_run(int run) {
    return run / 2 * HALF + threadIdx.x % 4 * 8 + run % 2 * 4;
}

struct split {
    uint32_t high, low;

    __device__ split(float x) {
        high = (__float_as_uint(x) + 0x1000) & 0xffffe000; // rounded to nearest
        low = __float_as_uint(x - __uint_as_float(high));
    }
};

__device__ inline void multiply_add(float sum[4], const split a[4], uint32_t split::*of_a,
                                    const split b[2], uint32_t split::*of_b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0].*of_a), "r"(a[1].*of_a), "r"(a[2].*of_a), "r"(a[3].*of_a), "r"(b[0].*of_b),
          "r"(b[1].*of_b));
#endif
}

// Adds the product of two panels, of which the second may be absent, and `length` rows. The rows
// must exist up to a multiple of eight. Tensor cores round toward zero, so the long sums are kept
// outside them.
__device__ __forceinline__ void multiply(const md_nep_column *panel, bool has_second,
                                         const md_real *rows, int stride, int length,
                                         results &sum) {
    auto weight = [&](int k, int which) {
        return k < length && (which == 0 || has_second)
                   ? float(panel[which * length + k].row[row_of_lane()])
                   : 0.0F;
    };
    rows += threadIdx.x % 4 * stride + 4 * row_of_lane();
#pragma unroll 1
    for (int k = threadIdx.x % 4, first = 0; first < length;
         k += 8, first += 8, rows += 8 * stride) {
        const split a[4] = {weight(k, 0), weight(k, 1), weight(k + 4, 0), weight(k + 4, 1)};
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const atom_values low = *reinterpret_cast<const atom_values *>(rows + half * HALF),
                              high = *reinterpret_cast<const atom_values *>(rows + 4 * stride +
                                                                            half * HALF);
#pragma unroll
            for (int j = 0; j < ATOMS_PER_THREAD; j++) {
                const split b[2] = {float(low.of[j]), float(high.of[j])};
                float part[4] = {};
                multiply_add(part, a, &split::low, b, &split::high);
                multiply_add(part, a, &split::high, b, &split::low);
                multiply_add(part, a, &split::high, b, &split::high);
#pragma unroll
                for (int e = 0; e < 4; e++)
                    sum.run[e / 2][2 * half + e % 2].of[j] += part[e];
            }
        }
    }
}

__device__ inline void store_panel_energy(const nep_launch &n, int panel, int run,
                                          atom_values energy) {
#pragma unroll
    for (md_real &value : energy.of)
        for (int distance = 4; distance < 32; distance *= 2)
            value += __shfl_xor_sync(~0U, value, distance);
    int row = n.shape.neuron_panels * MD_NEP_PANEL + panel;
    if (row_of_lane() == 0)
        *reinterpret_cast<atom_values *>(shared_reals() + row * STRIDE + first_atom_of_run(run)) =
            energy;
}

// The whole block calls these two, which leave what their namesakes in nep_network.cu do.
__device__ inline void evaluate_neurons(const nep_launch &n, const md_nep_weights &weights) {
    for (int p = threadIdx.x / 32 * 2; p < n.shape.neuron_panels; p += blockDim.x / 32 * 2) {
        bool has_second = p + 1 < n.shape.neuron_panels;
        results sum = {};
        multiply(weights.forward + p * n.shape.inputs, has_second,
                 n.input.at(blockIdx.x * MD_NEP_STRIDE, 0), MD_NEP_STRIDE, n.shape.inputs, sum);
#pragma unroll
        for (int which = 0; which < 2 && (which == 0 || has_second); which++) {
            md_real bias = weights.bias[p + which].row[row_of_lane()],
                    weight = weights.output[p + which].row[row_of_lane()];
            md_real *row = shared_reals() + ((p + which) * MD_NEP_PANEL + row_of_lane()) * STRIDE;
#pragma unroll
            for (int run = 0; run < 4; run++) {
                atom_values energy, slope;
#pragma unroll
                for (int a = 0; a < ATOMS_PER_THREAD; a++)
                    energy.of[a] =
                        md_nep_activate(sum.run[which][run].of[a] + bias, weight, &slope.of[a]);
                *reinterpret_cast<atom_values *>(row + first_atom_of_run(run)) = slope;
                if (n.sums.values > MD_FORCE_VALUES)
                    store_panel_energy(n, p + which, run, energy);
            }
        }
    }
}

// Lane k of a warp has the `wanted` bits of the block's atoms from 4 k on.
__device__ inline void differentiate_inputs(const nep_launch &n, const md_nep_weights &weights,
                                            unsigned wanted) {
    for (int p = threadIdx.x / 32 * 2; p < n.shape.input_panels; p += blockDim.x / 32 * 2) {
        bool has_second = p + 1 < n.shape.input_panels;
        results sum = {};
        multiply(weights.backward + p * n.shape.neurons, has_second, shared_reals(), STRIDE,
                 n.shape.neurons, sum);
        md_real *row = n.input.at(blockIdx.x * MD_NEP_STRIDE, p * MD_NEP_PANEL + row_of_lane());
#pragma unroll
        for (int run = 0; run < 4; run++) {
            int atom = first_atom_of_run(run);
            unsigned bits = __shfl_sync(~0U, wanted, atom / ATOMS_PER_THREAD);
            store_wanted(row + atom, sum.run[0][run], bits);
            if (has_second)
                store_wanted(row + MD_NEP_PANEL * MD_NEP_STRIDE + atom, sum.run[1][run], bits);
        }
    }
}

} // namespace tensor
} // namespace MD_PRECISION
