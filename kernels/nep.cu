// The kernels of NEP, which nep.cuh lists. An atom's sums go in the order of its row of the list,
// and a pair beyond the cutoff adds 0, so the list's age changes no bit.
#include "forces/nep/angular.h"
#include "forces/nep/fill_table.h"
#include "integrator.cuh"
#include "nep.cuh"
#include "workspace.cuh"

namespace MD_PRECISION {

static __device__ md_real *shared_reals() {
    extern __shared__ __align__(16) unsigned char dynamic_shared[];
    return reinterpret_cast<md_real *>(dynamic_shared);
}

// ---- The radial parts ----

// A few neighbours of one species. Those past the last are beyond any cutoff.
struct neighbor_batch {
    int first; // the place of the first in the row
    int atom[MD_NEP_AT_ONCE];
    md_real d[MD_NEP_AT_ONCE][3], r2[MD_NEP_AT_ONCE], inverse_r[MD_NEP_AT_ONCE];
    md_nep_basis basis[MD_NEP_AT_ONCE];
};

// Goes through an atom's row of the list. It loads each batch's entries while the last is computed.
struct row_reader {
    const launch &l;
    const nep_launch &n;
    int atom, place, length;
    fixed x[3];
    md_gpu_pair_entry ahead[MD_NEP_AT_ONCE];

    __device__ row_reader(const launch &l, const nep_launch &n, int atom)
        : l(l), n(n), atom(atom), place(0), length(n.list.length[atom]) {
        load_position(l, atom, x);
        load_ahead();
    }

    __device__ void load_ahead() {
        const md_gpu_pair_entry none = {atom, uint32_t(MD_MAX_ELEMENTS) << TAG_SHIFT};
#pragma unroll
        for (int j = 0; j < MD_NEP_AT_ONCE; j++)
            ahead[j] = place + j < length ? n.list.entry[size_t(place + j) * l.count + atom] : none;
    }

    // Returns false once the row has no more of this species.
    __device__ bool next(int species, md_real inverse_cutoff, neighbor_batch &batch) {
        if (int(tag_of(ahead[0])) != species)
            return false;
        md_gpu_pair_entry entry[MD_NEP_AT_ONCE];
        fixed exact[MD_NEP_AT_ONCE][3];
        batch.first = place;
#pragma unroll
        for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
            entry[j] = ahead[j];
            load_position(l, entry[j].atom, exact[j]);
            place += int(tag_of(entry[j])) == species;
        }
        load_ahead();
#pragma unroll
        for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
            shift_to_image(l, entry[j], exact[j]);
            for (int c = 0; c < 3; c++)
                exact[j][c] -= x[c];
            md_real r2 = md_fixed_vector(exact[j], n.strain, batch.d[j]);
            batch.atom[j] = entry[j].atom;
            batch.r2[j] = batch.first + j < place ? r2 : MD_REAL(4 * MD_MAX_CUTOFF * MD_MAX_CUTOFF);
            batch.inverse_r[j] = md_rsqrt(batch.r2[j]);
            batch.basis[j] = md_nep_basis_begin(batch.r2[j] * batch.inverse_r[j], inverse_cutoff);
        }
        return true;
    }
};

// Each thread has its own column of shared memory, since the number of its sums is not a constant.
__global__ void MD_NEP_KERNEL(radial_sums_kernel) {
    wait_for_last_kernel(l);
    int atom = blockIdx.x * MD_NEP_STRIDE + threadIdx.x, terms = n.shape.terms[MD_NEP_RADIAL];
    if (cancelled(l, l.step) || atom >= l.count)
        return;
    row_reader row(l, n, atom);
    md_real *sums = shared_reals() + threadIdx.x;
    int species = l.info[atom].species, angular = 0;
    for (int other = 0; other < n.shape.species; other++) {
        const md_nep_pair_constants &pair = n.table->pair[species][other];
        md_real inverse_cutoff = pair.inverse_cutoff[MD_NEP_RADIAL],
                angular2 = pair.cutoff2[MD_NEP_ANGULAR];
        for (int k = 0; k < terms; k++)
            sums[k * MD_NEP_STRIDE] = 0;
        for (neighbor_batch batch; row.next(other, inverse_cutoff, batch);) {
#pragma unroll
            for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
                const md_real *d = batch.d[j];
                if (batch.r2[j] < angular2 && angular++ < n.angular_capacity)
                    n.angular[size_t(angular - 1) * l.count + atom] = {
                        {d[0], d[1], d[2]}, (batch.first + j) * MD_MAX_ELEMENTS + other};
            }
            md_nep_add_radial(batch.basis, terms, sums);
        }
        md_real *input = n.input.at(atom, other * terms);
        for (int k = 0; k < terms; k++)
            input[k * MD_NEP_STRIDE] = sums[k * MD_NEP_STRIDE];
    }
    n.angular_count[atom] = min(angular, n.angular_capacity);
    if (angular > n.angular_capacity)
        raise_stop_flag(l, l.step, MD_GPU_QUEUE_FULL);
    for (int v = 0; v < n.sums.values; v++)
        *md_force_sums_scattered(&n.sums, v, atom) = 0;
}

// The derivatives by r of the energies of the central atom, and of the neighbour.
struct radial_slopes {
    md_real own[MD_NEP_AT_ONCE], other[MD_NEP_AT_ONCE];
};

static __device__ radial_slopes sum_slopes(const nep_launch &n, int atom, int species, int other,
                                           md_real cutoff2, neighbor_batch &batch) {
    int terms = n.shape.terms[MD_NEP_RADIAL];
    const md_real *own = n.input.at(atom, other * terms), *theirs[MD_NEP_AT_ONCE];
#pragma unroll
    for (int j = 0; j < MD_NEP_AT_ONCE; j++) // a pair that adds 0 reads what is cheapest
        theirs[j] = n.input.at(batch.r2[j] < cutoff2 ? batch.atom[j] : atom, species * terms);
    radial_slopes slopes = {};
#pragma unroll 4
    for (int k = 0; k < terms; k++) {
#pragma unroll
        for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
            md_real slope = batch.basis[j].slope;
            slopes.own[j] = md_fma(own[k * MD_NEP_STRIDE], slope, slopes.own[j]);
            slopes.other[j] = md_fma(theirs[j][k * MD_NEP_STRIDE], slope, slopes.other[j]);
            md_nep_basis_next(&batch.basis[j]);
        }
    }
    return slopes;
}

__global__ void MD_NEP_KERNEL(radial_forces_kernel) {
    wait_for_last_kernel(l);
    int atom = blockIdx.x * NEP_BLOCK + threadIdx.x;
    if (cancelled(l, l.step) || atom >= l.count)
        return;
    row_reader row(l, n, atom);
    int species = l.info[atom].species;
    md_real force[3] = {}, virial[3][3] = {}, zbl_energy = 0;
    for (int other = 0; other < n.shape.species; other++) {
        const md_nep_pair_constants &pair = n.table->pair[species][other];
        md_real inverse_cutoff = pair.inverse_cutoff[MD_NEP_RADIAL],
                cutoff2 = pair.cutoff2[MD_NEP_RADIAL], zbl_range2 = pair.zbl_range2;
        for (neighbor_batch batch; row.next(other, inverse_cutoff, batch);) {
            radial_slopes slopes = sum_slopes(n, atom, species, other, cutoff2, batch);
#pragma unroll
            for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
                md_real zbl_slope = 0, inverse_r = batch.inverse_r[j];
                if (batch.r2[j] < zbl_range2)
                    zbl_energy += md_nep_zbl_half(&pair, batch.r2[j] * inverse_r, &zbl_slope);
                md_real theirs = (slopes.other[j] + zbl_slope) * inverse_r;
                md_real_axpy(md_fma(slopes.own[j] + zbl_slope, inverse_r, theirs), batch.d[j],
                             force);
#pragma unroll
                for (int a = 0; a < 3; a++)
                    md_real_axpy(-theirs * batch.d[j][a], batch.d[j], virial[a]);
            }
        }
    }
    for (int c = 0; c < 3; c++)
        *md_force_sums_part(&n.sums, 0, MD_ADDED_FORCE + c, atom) = force[c];
    if (n.sums.values == MD_FORCE_VALUES)
        return;
    *md_force_sums_part(&n.sums, 0, MD_ADDED_ENERGY, atom) += zbl_energy;
#pragma unroll
    for (int k = 0; k < 9; k++)
        *md_force_sums_part(&n.sums, 0, MD_ADDED_VIRIAL + k, atom) = virial[k / 3][k % 3];
}

// ---- The angular parts ----

static __device__ angular_neighbor load_angular(const launch &l, const nep_launch &n, int atom,
                                                int k, int count) {
    return k < count ? n.angular[size_t(k) * l.count + atom] : angular_neighbor{};
}

static __device__ md_real *inputs_of(const nep_launch &n, int atom, int function) {
    return n.input.at(atom, n.shape.first_angular + function * n.shape.invariants);
}

template <int L> __global__ void MD_NEP_KERNEL(moments_kernel) {
    constexpr int MOMENTS = L * (L + 2);
    wait_for_last_kernel(l);
    int warp = blockIdx.x * (NEP_BLOCK / 32) + threadIdx.x / 32, group = warp % n.shape.groups;
    int atom = warp / n.shape.groups * 32 + threadIdx.x % 32;
    if (cancelled(l, l.step) || atom >= l.count)
        return;
    int species = l.info[atom].species, count = n.angular_count[atom];
    md_real s[MD_NEP_GROUP * MOMENTS] = {};
    angular_neighbor ahead = load_angular(l, n, atom, 0, count);
    for (int k = 0; k < count; k++) {
        angular_neighbor listed = ahead;
        ahead = load_angular(l, n, atom, k + 1, count);
        int other = unsigned(listed.code) % MD_MAX_ELEMENTS;
        md_nep_neighbor j;
        md_nep_neighbor_at(L, listed.d, &n.table->pair[species][other], &j);
        md_nep_add_moments(L, &j, md_nep_series(n.table, &n.shape, species, other, group),
                           n.shape.terms[MD_NEP_ANGULAR], s);
    }
    md_real *stored = n.moment.at(atom, group * MD_NEP_GROUP * MOMENTS);
#pragma unroll
    for (int c = 0; c < MD_NEP_GROUP * MOMENTS; c++)
        stored[c * MD_NEP_STRIDE] = s[c];
#pragma unroll
    for (int f = 0; f < MD_NEP_GROUP; f++)
        md_nep_describe(L, n.table, &n.shape, &s[f * MOMENTS],
                        inputs_of(n, atom, group * MD_NEP_GROUP + f));
}

template <int L>
static __device__ void load_moment_derivatives(const nep_launch &n, int atom, int group,
                                               md_real *by_s) {
    constexpr int MOMENTS = L * (L + 2);
    const md_real *stored = n.moment.at(atom, group * MD_NEP_GROUP * MOMENTS);
#pragma unroll
    for (int c = 0; c < MD_NEP_GROUP * MOMENTS; c++)
        by_s[c] = stored[c * MD_NEP_STRIDE];
#pragma unroll
    for (int f = 0; f < MD_NEP_GROUP; f++)
        md_nep_differentiate_moments(
            L, n.table, &n.shape, inputs_of(n, atom, group * MD_NEP_GROUP + f), &by_s[f * MOMENTS]);
}

// A block has 32 atoms, and a warp for each of a few groups. The warps go through the neighbours
// together, and take turns to add up their parts of a gradient and to scatter it.
template <int L> __global__ void MD_NEP_KERNEL(angular_forces_kernel) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    if (cancelled(l, l.step))
        return;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
    bool exists = int(blockIdx.x) * 32 + lane < l.count;
    int atom = exists ? blockIdx.x * 32 + lane : l.count - 1;
    int species = l.info[atom].species, count = exists ? n.angular_count[atom] : 0;
    auto parts = reinterpret_cast<md_real(*)[3][NEP_BLOCK]>(shared_reals());
    md_real own[3] = {};
    for (int first = 0, half = 0, turn = 0; first < n.shape.groups; first += warps) {
        int group = min(first + warp, n.shape.groups - 1);
        md_real by_s[MD_NEP_GROUP * L * (L + 2)];
        load_moment_derivatives<L>(n, atom, group, by_s);
        angular_neighbor ahead = load_angular(l, n, atom, 0, count);
        for (int k = 0, more = true; more; k++, half ^= 1, turn = turn + 1 < warps ? turn + 1 : 0) {
            angular_neighbor listed = ahead;
            ahead = load_angular(l, n, atom, k + 1, count);
            int other = unsigned(listed.code) % MD_MAX_ELEMENTS,
                place = unsigned(listed.code) / MD_MAX_ELEMENTS;
            bool scatters = turn == warp && k < count;
            int neighbor = scatters ? n.list.entry[size_t(place) * l.count + atom].atom : 0;
            md_real gradient[3] = {};
            if (k < count && group == first + warp) {
                md_nep_neighbor j;
                md_nep_neighbor_sums sums;
                md_nep_neighbor_at(L, listed.d, &n.table->pair[species][other], &j);
                md_nep_add_group(L, &j, md_nep_series(n.table, &n.shape, species, other, group),
                                 n.shape.terms[MD_NEP_ANGULAR], by_s, true, &sums);
                md_nep_angular_gradient(L, &j, &sums, gradient);
            }
            for (int c = 0; c < 3; c++) {
                parts[half][c][threadIdx.x] = gradient[c];
                own[c] -= gradient[c];
            }
            // This half of `parts` is written, and the other half has been read.
            more = __syncthreads_or(k + 1 < count);
            if (!scatters)
                continue;
            md_real total[3] = {};
            for (int w = 0; w < warps; w++)
                for (int c = 0; c < 3; c++)
                    total[c] += parts[half][c][32 * w + lane];
            md_force_sums_scatter(&n.sums, neighbor, listed.d, total, 0);
        }
    }
    md_force_sums forces_alone = n.sums; // an atom's own energy adds nothing to its virial
    forces_alone.values = MD_FORCE_VALUES;
    const md_real here[3] = {};
    if (exists)
        md_force_sums_scatter(&forces_alone, atom, here, own, 0);
}

// ---- The network ----
// It is two matrix products over the atoms. A thread takes a panel of weights for four atoms.

struct __align__(16) atom_values {
    md_real of[ATOMS_PER_THREAD];
};

// Adds the product of one panel and `length` rows, which are `stride` numbers apart.
static __device__ __forceinline__ void multiply(const md_nep_column *panel, const md_real *rows,
                                                int stride, int length,
                                                atom_values sum[MD_NEP_PANEL]) {
#pragma unroll 4
    for (int k = 0; k < length; k++) {
        const md_nep_column column = panel[k];
        const atom_values in = *reinterpret_cast<const atom_values *>(rows + k * stride);
#pragma unroll
        for (int m = 0; m < MD_NEP_PANEL * ATOMS_PER_THREAD; m++) {
            md_real &to = sum[m / ATOMS_PER_THREAD].of[m % ATOMS_PER_THREAD];
            to = md_fma(column.row[m / ATOMS_PER_THREAD], in.of[m % ATOMS_PER_THREAD], to);
        }
    }
}

// A thread's share of its block.
struct network_thread {
    int atom;                // the first of its four
    int first_panel, panels; // it takes every so many, from this one
    md_real *slope, *energy; // in shared memory, with rows that are network_atoms apart
};

static __device__ void evaluate_neurons(const nep_launch &n, const network_thread &me,
                                        const md_nep_weights &weights) {
    for (int p = me.first_panel; p < n.shape.neuron_panels; p += me.panels) {
        atom_values sum[MD_NEP_PANEL], energy = {};
#pragma unroll
        for (int r = 0; r < MD_NEP_PANEL; r++)
            for (md_real &value : sum[r].of)
                value = weights.bias[p].row[r];
        multiply(weights.forward + p * n.shape.inputs, n.input.at(me.atom, 0), MD_NEP_STRIDE,
                 n.shape.inputs, sum);
#pragma unroll
        for (int r = 0; r < MD_NEP_PANEL; r++) {
            md_real weight = weights.output[p].row[r];
#pragma unroll
            for (int a = 0; a < ATOMS_PER_THREAD; a++)
                energy.of[a] += md_nep_activate(sum[r].of[a], weight, &sum[r].of[a]);
            *reinterpret_cast<atom_values *>(me.slope + (p * MD_NEP_PANEL + r) * n.network_atoms) =
                sum[r];
        }
        *reinterpret_cast<atom_values *>(me.energy + p * n.network_atoms) = energy;
    }
}

// `wanted` has a bit for each of the thread's atoms that these weights are for.
static __device__ void differentiate_inputs(const nep_launch &n, const network_thread &me,
                                            const md_nep_weights &weights, unsigned wanted) {
    for (int p = me.first_panel; p < n.shape.input_panels; p += me.panels) {
        atom_values sum[MD_NEP_PANEL] = {};
        multiply(weights.backward + p * n.shape.neurons, me.slope, n.network_atoms, n.shape.neurons,
                 sum);
        md_real *input = n.input.at(me.atom, p * MD_NEP_PANEL);
#pragma unroll
        for (int r = 0; r < MD_NEP_PANEL; r++) {
            if (wanted == (1 << ATOMS_PER_THREAD) - 1) {
                *reinterpret_cast<atom_values *>(input + r * MD_NEP_STRIDE) = sum[r];
                continue;
            }
#pragma unroll
            for (int a = 0; a < ATOMS_PER_THREAD; a++)
                if (wanted >> a & 1)
                    input[r * MD_NEP_STRIDE + a] = sum[r].of[a];
        }
    }
}

// Each species has its own weights, so a block makes one pass for each species that it holds.
__global__ void MD_NEP_KERNEL(network_kernel) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    if (cancelled(l, l.step))
        return;
    int across = n.network_atoms / ATOMS_PER_THREAD,
        place = threadIdx.x % across * ATOMS_PER_THREAD;
    md_real *slope = shared_reals() + place;
    const network_thread me = {int(blockIdx.x) * n.network_atoms + place, int(threadIdx.x) / across,
                               int(blockDim.x) / across, slope,
                               slope + n.shape.neuron_panels * MD_NEP_PANEL * n.network_atoms};
    for (int species = 0; species < n.shape.species; species++) {
        unsigned wanted = 0;
        for (int a = 0; a < ATOMS_PER_THREAD && me.atom + a < l.count; a++)
            wanted |= unsigned(l.info[me.atom + a].species == species) << a;
        // The last pass has finished with shared memory, and has written its inputs.
        if (!__syncthreads_or(wanted) || !(n.shape.known >> species & 1))
            continue;
        const md_nep_weights weights = md_nep_weights_of(n.table, &n.shape, species);
        if (wanted)
            evaluate_neurons(n, me, weights);
        __syncthreads(); // the neurons are in shared memory, and the inputs have been read
        if (wanted)
            differentiate_inputs(n, me, weights, wanted);
        for (int a = 0; a < ATOMS_PER_THREAD && me.first_panel == me.panels - 1; a++) {
            if (!(wanted >> a & 1))
                continue;
            md_real energy = 0;
            for (int p = 0; p < n.shape.neuron_panels; p++)
                energy += me.energy[p * n.network_atoms + a];
            *md_force_sums_part(&n.sums, 0, MD_ADDED_ENERGY, me.atom + a) =
                energy + n.table->isolated[species];
        }
    }
}

#define INSTANTIATE(name)                                                                          \
    template __global__ void MD_NEP_KERNEL(name<MD_NEP_USUAL_L>);                                  \
    template __global__ void MD_NEP_KERNEL(name<MD_MAX_NEP_L>);
INSTANTIATE(moments_kernel)
INSTANTIATE(angular_forces_kernel)

// ---- On the host ----

// An atom first has room for this many angular neighbours. That doubles with the queues.
constexpr size_t FIRST_ANGULAR_CAPACITY = 24;

static_assert(sizeof(md_real) * MD_NEP_STRIDE * MD_MAX_NEP_TERMS <= MD_GPU_MAX_SHARED &&
                  sizeof(atom_values) * (MD_MAX_NEP_NEURONS / MD_NEP_PANEL + 1) *
                          (MD_NEP_PANEL + 1) <=
                      MD_GPU_MAX_SHARED,
              "the largest model must fit in shared memory");

// Points the launch at its arrays, and returns the bytes that they take.
static size_t divide_workspace(const md_gpu_system &system, nep_launch &n) {
    workspace space = {system.unfused.workspace};
    size_t atoms = system.count,
           padded = size_t(divide_up(system.count, MD_NEP_STRIDE)) * MD_NEP_STRIDE;
    space.take(n.sums.part, MD_ADDED_VALUES * atoms);
    space.take(n.sums.scattered, MD_ADDED_VALUES * atoms);
    space.take(n.angular, n.angular_capacity * atoms);
    space.take(n.angular_count, atoms);
    space.take(n.input.start, n.input.rows * padded);
    space.take(n.moment.start, n.moment.rows * padded);
    return space.used;
}

nep_launch nep_launch_of(const md_gpu_system &system, bool observed) {
    const md_gpu_unfused &unfused = system.unfused;
    nep_launch n = {static_cast<const md_nep_table *>(unfused.host_table)->shape,
                    static_cast<const md_nep_table *>(unfused.table), strain_of_step(system),
                    system.list[MD_GPU_BOND_LIST]};
    n.sums = {size_t(system.count), 1, values_of_step(system, observed)};
    n.angular_capacity = int(min(FIRST_ANGULAR_CAPACITY * (unfused.queue_capacity / system.count),
                                 size_t(n.list.width)));
    n.input.rows = n.shape.input_panels * MD_NEP_PANEL;
    n.moment.rows = n.shape.groups * MD_NEP_GROUP * md_nep_moments(md_nep_compiled_l(&n.shape));
    n.network_atoms = MD_NEP_STRIDE;
    while (network_shared_bytes(n.shape, n.network_atoms) > MD_GPU_MAX_SHARED)
        n.network_atoms /= 2;
    divide_workspace(system, n);
    return n;
}

size_t nep::workspace_bytes(const md_gpu_system *system) {
    nep_launch n = nep_launch_of(*system, false);
    return divide_workspace(*system, n);
}

size_t nep::table_bytes(const md_bonded *bonded) {
    return md_nep_table_bytes(bonded);
}

void nep::fill_table(void *table, const md_bonded *bonded) {
    md_nep_table_fill(static_cast<md_nep_table *>(table), bonded);
}

} // namespace MD_PRECISION
