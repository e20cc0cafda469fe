// The kernels of NEP that go through the neighbours, as nep.cuh lists them. An atom's sums go in
// the order of its row of the list, and a pair beyond the cutoff adds 0, so the list's age changes
// no bit.
#include "forces/nep/angular.h"
#include "forces/nep/fill_table.h"
#include "integrator.cuh"
#include "nep.cuh"
#include "workspace.cuh"

namespace MD_PRECISION {

// ---- The radial parts ----

// A few neighbours of one species. Those past the last are beyond any cutoff.
struct neighbor_batch {
    md_gpu_pair_entry entry[MD_NEP_AT_ONCE];
    md_real d[MD_NEP_AT_ONCE][3], r2[MD_NEP_AT_ONCE], inverse_r[MD_NEP_AT_ONCE];
    md_nep_basis basis[MD_NEP_AT_ONCE];
};

// Goes through part of an atom's row of a list. It loads each batch's entries while the last is
// computed.
struct row_reader {
    const launch &l;
    const nep_launch &n;
    const md_gpu_pair_entry *row;
    int atom, place, end;
    fixed x[3];
    md_gpu_pair_entry ahead[MD_NEP_AT_ONCE];

    __device__ row_reader(const launch &l, const nep_launch &n, const md_gpu_list &list, int atom,
                          int first, int end)
        : l(l), n(n), row(list.entry + atom), atom(atom), place(first), end(end) {
        load_position(l, atom, x);
        load_ahead();
    }

    __device__ void load_ahead() {
        const md_gpu_pair_entry none = {atom, uint32_t(MD_MAX_ELEMENTS) << TAG_SHIFT};
#pragma unroll
        for (int j = 0; j < MD_NEP_AT_ONCE; j++)
            ahead[j] = place + j < end ? row[size_t(place + j) * l.count] : none;
    }

    // Returns false once the row has no more of this species.
    __device__ bool next(int species, md_real inverse_cutoff, neighbor_batch &batch) {
        if (int(tag_of(ahead[0])) != species)
            return false;
        md_gpu_pair_entry *entry = batch.entry;
        fixed exact[MD_NEP_AT_ONCE][3];
        int first = place;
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
            batch.r2[j] = first + j < place ? r2 : MD_REAL(4 * MD_MAX_CUTOFF * MD_MAX_CUTOFF);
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
    row_reader row(l, n, n.list, atom, 0, n.list.length[atom]);
    md_real *sums = shared_reals() + threadIdx.x;
    int species = l.info[atom].species, angular = 0, near = 0;
    for (int other = 0; other < n.shape.species; other++) {
        const md_nep_pair_constants &pair = n.table->pair[species][other];
        md_real inverse_cutoff = pair.inverse_cutoff[MD_NEP_RADIAL],
                angular2 = pair.cutoff2[MD_NEP_ANGULAR],
                near2 = md_max(pair.cutoff2[MD_NEP_RADIAL], pair.zbl_range2);
        for (int k = 0; k < terms; k++)
            sums[k * MD_NEP_STRIDE] = 0;
        for (neighbor_batch batch; row.next(other, inverse_cutoff, batch);) {
#pragma unroll
            for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
                const md_real *d = batch.d[j];
                if (batch.r2[j] < angular2 && angular++ < n.angular_capacity)
                    n.angular[size_t(angular - 1) * l.count + atom] = {
                        {d[0], d[1], d[2]},
                        unsigned(batch.entry[j].atom) * MD_MAX_ELEMENTS + other};
                if (batch.r2[j] < near2)
                    n.near.entry[size_t(near++) * l.count + atom] = batch.entry[j];
            }
            md_nep_add_radial(batch.basis, terms, sums);
        }
        md_real *input = n.input.at(atom, other * terms);
        for (int k = 0; k < terms; k++)
            input[k * MD_NEP_STRIDE] = sums[k * MD_NEP_STRIDE];
    }
    n.near.length[atom] = near;
    n.angular_count[atom] = min(angular, n.angular_capacity);
    if (angular > n.angular_capacity)
        raise_stop_flag(l, l.step, MD_GPU_QUEUE_FULL);
    for (int v = 0; v < n.sums.values; v++)
        *md_force_sums_scattered(&n.sums, v, atom) = 0;
    *md_force_sums_part(&n.sums, 0, MD_ADDED_FORCE, atom) = 0;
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
        theirs[j] = n.input.at(batch.r2[j] < cutoff2 ? batch.entry[j].atom : atom, species * terms);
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

// Adds up the values of the block's warps, and stores them. The whole block calls this.
static __device__ void store_radial_values(const nep_launch &n, int atom, bool exists,
                                           const md_real (&value)[MD_ADDED_VALUES]) {
    md_real *parts = shared_reals();
#pragma unroll
    for (int v = 0; v < MD_ADDED_VALUES; v++)
        if (v < n.sums.values)
            parts[v * blockDim.x + threadIdx.x] = value[v];
    __syncthreads(); // every warp's values are in shared memory
    for (int v = threadIdx.x / 32; v < n.sums.values && exists; v += blockDim.x / 32) {
        md_real *stored = md_force_sums_part(&n.sums, 0, v, atom), total = 0;
        for (int k = lane(); k < blockDim.x; k += 32)
            total += parts[v * blockDim.x + k];
        if (v == MD_ADDED_FORCE) // onto 0, or onto the NaN by which a scatter stops the run
            atomicAdd(stored, total);
        else
            *stored = v == MD_ADDED_ENERGY ? *stored + total : total;
    }
}

// Each warp takes a part of the atoms' rows. The parts depend only on the pairs within the cutoff.
static __device__ void add_radial_forces(const launch &l, const nep_launch &n, int atom,
                                         bool exists) {
    int length = n.near.length[atom];
    int share = MD_NEP_AT_ONCE * divide_up(max(length, 1), MD_NEP_AT_ONCE * (blockDim.x / 32)),
        first = int(threadIdx.x / 32) * share;
    row_reader row(l, n, n.near, atom, first, min(first + share, length));
    int species = l.info[atom].species;
    md_real value[MD_ADDED_VALUES] = {};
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
                    value[MD_ADDED_ENERGY] +=
                        md_nep_zbl_half(&pair, batch.r2[j] * inverse_r, &zbl_slope);
                md_real theirs = (slopes.other[j] + zbl_slope) * inverse_r;
                md_real_axpy(md_fma(slopes.own[j] + zbl_slope, inverse_r, theirs), batch.d[j],
                             &value[MD_ADDED_FORCE]);
#pragma unroll
                for (int a = 0; a < 3; a++)
                    md_real_axpy(-theirs * batch.d[j][a], batch.d[j],
                                 &value[MD_ADDED_VIRIAL + 3 * a]);
            }
        }
    }
    store_radial_values(n, atom, exists, value);
}

// ---- The angular parts ----

static __device__ angular_neighbor load_angular(const launch &l, const nep_launch &n, int atom,
                                                int k, int count) {
    return k < count ? n.angular[size_t(k) * l.count + atom] : angular_neighbor{};
}

// Unlike a load, this takes no registers from the moments.
static __device__ void prefetch_angular(const launch &l, const nep_launch &n, int atom, int k,
                                        int count) {
    if (k < count)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(&n.angular[size_t(k) * l.count + atom]));
}

static __device__ md_real *inputs_of(const nep_launch &n, int atom, int function) {
    return n.input.at(atom, n.shape.first_angular + function * n.shape.invariants);
}

template <int L> MD_NEP_ANGULAR_KERNEL(moments_kernel) {
    constexpr int MOMENTS = L * (L + 2);
    wait_for_last_kernel(l);
    int warp = blockIdx.x * (NEP_BLOCK / 32) + threadIdx.x / 32, group = warp % n.shape.groups;
    int atom = warp / n.shape.groups * 32 + lane();
    if (cancelled(l, l.step) || atom >= l.count)
        return;
    int species = l.info[atom].species, count = n.angular_count[atom];
    md_real s[MD_NEP_GROUP * MOMENTS] = {};
    angular_neighbor ahead = load_angular(l, n, atom, 0, count);
    for (int k = 0; k < count; k++) {
        angular_neighbor listed = ahead;
        ahead = load_angular(l, n, atom, k + 1, count);
        int other = listed.code % MD_MAX_ELEMENTS;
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

// Returns dU_i/dr_ij from one group of functions, or 0 unless it `counts`.
template <int L>
static __device__ void angular_gradient(const nep_launch &n, int species, int group, bool counts,
                                        const angular_neighbor &listed, const md_real *by_s,
                                        md_real gradient[3]) {
    gradient[0] = gradient[1] = gradient[2] = 0;
    if (!counts)
        return;
    int other = listed.code % MD_MAX_ELEMENTS;
    md_nep_neighbor j;
    md_nep_neighbor_sums sums;
    md_nep_neighbor_at(L, listed.d, &n.table->pair[species][other], &j);
    md_nep_add_group(L, &j, md_nep_series(n.table, &n.shape, species, other, group),
                     n.shape.terms[MD_NEP_ANGULAR], by_s, true, &sums);
    md_nep_angular_gradient(L, &j, &sums, gradient);
}

// Each warp takes a group of functions. The warps go together through as many neighbours as there
// are warps. Each then adds up the parts of one gradient, and scatters it.
template <int L>
static __device__ void add_angular_forces(const launch &l, const nep_launch &n, int atom,
                                          bool exists) {
    int warp = threadIdx.x / 32, warps = blockDim.x / 32;
    int species = l.info[atom].species, count = exists ? n.angular_count[atom] : 0;
    auto part = [&](int half, int turn, int from_warp) {
        return shared_reals() + ((half * warps + turn) * warps + from_warp) * 3 * 32 + lane();
    };
    md_real own[3] = {};
    for (int first = 0, half = 0; first < n.shape.groups; first += warps) {
        int group = min(first + warp, n.shape.groups - 1);
        md_real by_s[MD_NEP_GROUP * L * (L + 2)];
        load_moment_derivatives<L>(n, atom, group, by_s);
        for (int k = 0, more = true; more; k += warps, half ^= 1) {
#pragma unroll 1
            for (int turn = 0; turn < warps; turn++) {
                md_real gradient[3];
                prefetch_angular(l, n, atom, k + turn + 1, count);
                angular_gradient<L>(n, species, group, k + turn < count && group == first + warp,
                                    load_angular(l, n, atom, k + turn, count), by_s, gradient);
                for (int c = 0; c < 3; c++)
                    part(half, turn, warp)[32 * c] = gradient[c];
            }
            // This half of the parts is written, and the other half has been read.
            more = __syncthreads_or(k + warps < count);
            if (k + warp >= count)
                continue;
            angular_neighbor listed = load_angular(l, n, atom, k + warp, count);
            md_real total[3] = {};
#pragma unroll 1
            for (int w = 0; w < warps; w++)
                for (int c = 0; c < 3; c++)
                    total[c] += part(half, warp, w)[32 * c];
            md_force_sums_scatter(&n.sums, listed.code / MD_MAX_ELEMENTS, listed.d, total, 0);
            for (int c = 0; c < 3; c++)
                own[c] -= total[c];
        }
    }
    md_force_sums forces_alone = n.sums; // an atom's own energy adds nothing to its virial
    forces_alone.values = MD_FORCE_VALUES;
    const md_real here[3] = {};
    if (exists)
        md_force_sums_scatter(&forces_alone, atom, here, own, 0);
}

// A block has 32 atoms. The first half of the blocks has their angular forces, which take longer,
// and the second half their radial ones.
template <int L> MD_NEP_ANGULAR_KERNEL(forces_kernel) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    if (cancelled(l, l.step))
        return;
    bool radial = blockIdx.x >= gridDim.x / 2;
    int atom = (blockIdx.x - radial * (gridDim.x / 2)) * 32 + lane();
    if (radial)
        add_radial_forces(l, n, min(atom, l.count - 1), atom < l.count);
    else
        add_angular_forces<L>(l, n, min(atom, l.count - 1), atom < l.count);
}

#define INSTANTIATE(name)                                                                          \
    template __global__ void MD_NEP_KERNEL(name<MD_NEP_USUAL_L>);                                  \
    template __global__ void MD_NEP_KERNEL(name<MD_MAX_NEP_L>);
INSTANTIATE(moments_kernel)
INSTANTIATE(forces_kernel)

// ---- On the host ----

// An atom first has room for this many angular neighbours. That doubles with the queues.
constexpr size_t FIRST_ANGULAR_CAPACITY = 24;

constexpr size_t MOST_SHARED = 40 * 1024; // bytes for one block

static_assert(sizeof(md_real) * MD_NEP_STRIDE * MD_MAX_NEP_TERMS <= MOST_SHARED &&
                  sizeof(md_real) * ATOMS_PER_THREAD * (MD_MAX_NEP_NEURONS / MD_NEP_PANEL + 1) *
                          (MD_NEP_PANEL + 1) <=
                      MOST_SHARED,
              "the largest model must fit in shared memory");

// Points the launch at its arrays, and returns the bytes that they take.
static size_t divide_workspace(const md_gpu_system &system, nep_launch &n) {
    workspace space = {system.unfused.workspace};
    size_t atoms = system.count,
           padded = size_t(divide_up(system.count, MD_NEP_STRIDE)) * MD_NEP_STRIDE;
    space.take(n.sums.part, MD_ADDED_VALUES * atoms);
    space.take(n.sums.scattered, MD_ADDED_VALUES * atoms);
    space.take(n.near.entry, n.list.width * atoms);
    space.take(n.near.length, atoms);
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
    while (network_shared_bytes(n.shape, n.network_atoms) > MOST_SHARED)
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
