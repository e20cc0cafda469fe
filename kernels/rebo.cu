// The kernels of REBO2 and AIREBO. forces/rebo/bonds.h describes the four passes. The first two
// have a thread for each atom. They queue what they cannot do, so that the threads of the last two
// passes all have work, however few the defects are.
#include "distant_pairs.cuh"
#include "forces/airebo/sheet.h"
#include "forces/rebo/terms.h"
#include "integrator.cuh"

namespace MD_PRECISION {

// `Values` is 0 in a kernel that serves both kinds of step.
template <int Values> static __device__ md_rebo_atoms atoms_of(const rebo_launch &r) {
    md_rebo_atoms atoms = r.atoms;
    atoms.common = &r.common;
    if (Values != 0)
        atoms.sums.values = Values;
    if (Values == MD_FORCE_VALUES)
        atoms.strain = nullptr; // a moving cell needs the virial
    return atoms;
}

static __device__ md_rebo_neighbor neighbor_of(const launch &l, const fixed x[3],
                                               md_gpu_pair_entry entry, int element) {
    md_rebo_neighbor neighbor = {{}, 2 * uint32_t(entry.atom) + element};
    load_position(l, entry.atom, neighbor.d);
    shift_to_image(l, entry, neighbor.d);
    for (int c = 0; c < 3; c++)
        neighbor.d[c] -= x[c];
    return neighbor;
}

static __device__ void queue_term(const launch &l, const rebo_launch &r, queued_term term) {
    unsigned place = atomicAdd(&r.queued->terms, 1U);
    if (place < r.term_capacity)
        r.queued_terms[place] = term;
    else
        raise_stop_flag(l, l.step, MD_GPU_QUEUE_FULL);
}

// ---- Pass 1 ----

// Returns a bit for each of up to 32 listed neighbours that may be a bond.
static __device__ unsigned screen_neighbors(const launch &l, const rebo_launch &r,
                                            const md_real *strain, const md_gpu_pair_entry *column,
                                            int length, const fixed x[3]) {
    constexpr int AT_ONCE = 6; // neighbours, whose loads overlap
    unsigned near = 0;
    for (int first = 0; first < length; first += AT_ONCE) {
        md_gpu_pair_entry entry[AT_ONCE];
        fixed exact[AT_ONCE][3];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) {
            entry[k] = column[size_t(min(first + k, length - 1)) * l.count];
            load_position(l, entry[k].atom, exact[k]);
        }
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) {
            shift_to_image(l, entry[k], exact[k]);
            for (int c = 0; c < 3; c++)
                exact[k][c] -= x[c];
            md_real d[3];
            if (md_fixed_vector(exact[k], strain, d) < r.longest_bond2 && first + k < length)
                near |= 1U << (first + k);
        }
    }
    return near;
}

// The neighbours are screened first, so that the lanes of a warp take their bonds together.
template <int Values> static __device__ void find_bonds(const launch &l, const rebo_launch &r) {
    int atom = blockIdx.x * REBO_BLOCK + threadIdx.x;
    if (atom >= l.count)
        return;
    if (atom == 0)
        *r.queued = {};
    const md_rebo_atoms atoms = atoms_of<Values>(r);
    fixed x[3];
    load_position(l, atom, x);
    md_rebo_bond_search search =
        md_rebo_search_begin(&atoms, atom, r.common.element[l.info[atom].species]);
    for (int first = 0, length = r.atom_list.length[atom]; first < length; first += 32) {
        const md_gpu_pair_entry *column = &r.atom_list.entry[size_t(first) * l.count + atom];
        for (unsigned near =
                 screen_neighbors(l, r, atoms.strain, column, min(length - first, 32), x);
             near; near &= near - 1) {
            md_gpu_pair_entry entry = column[size_t(__ffs(near) - 1) * l.count];
            md_rebo_search_offer(&atoms, &search,
                                 neighbor_of(l, x, entry, r.common.element[tag_of(entry)]));
        }
    }
    md_rebo_search_end(&atoms, &search);
}

template <int Values> MD_REBO_KERNEL(bonds_kernel) {
    wait_for_last_kernel();
    if (!cancelled(l, l.step))
        find_bonds<Values>(l, r);
}

template <int Values> MD_REBO_KERNEL(bonds_and_distant_pairs_kernel) {
    wait_for_last_kernel();
    if (cancelled(l, l.step))
        return;
    int block = int(blockIdx.x) - rebo_blocks(l.count);
    int cluster = block * (REBO_BLOCK / 32) + int(threadIdx.x / 32);
    if (block < 0)
        find_bonds<Values>(l, r);
    else if (cluster < cluster_count(l.count))
        sum_distant_pairs<Values>(l, r, cluster);
}

// ---- Pass 2 ----

template <int Values>
static __device__ void evaluate_sheet(const launch &l, const rebo_launch &r, int atom) {
    const md_rebo_atoms atoms = atoms_of<Values>(r);
    md_rebo_sheet_atom sheet;
    md_rebo_sheet_targets targets;
    md_real value[4][MD_ADDED_VALUES];
    md_rebo_sheet_load(&atoms, atom, &sheet, &targets);
    md_rebo_sheet_evaluate(&r.common, &sheet, value);
#pragma unroll
    for (int v = 0; v < Values; v++) {
        *md_force_sums_part(&atoms.sums, MD_REBO_OWN_PART, v, atom) = value[3][v];
#pragma unroll
        for (int j = 0; j < 3; j++)
            *md_force_sums_part(&atoms.sums, targets.part[j], v, targets.atom[j]) = value[j][v];
    }
    for (int k = 0, bonds = sheet.taken == 7 ? 0 : atoms.site[atom].bonds; k < bonds; k++)
        if (md_rebo_owns_general_bond(&atoms, atom, k, sheet.taken))
            queue_term(l, r, {atom, k});
}

template <int Values> static __device__ void exclude_near_pairs(const rebo_launch &r, int atom) {
    const md_rebo_atoms atoms = atoms_of<Values>(r);
    if (!md_airebo_sheet_exclude(&atoms, atom, r.close_pairs[atom]) &&
        atoms.site[atom].element != MD_REBO_IGNORED)
        r.queued_atoms[atomicAdd(&r.queued->atoms, 1U)] = atom;
}

// For AIREBO, the second half of the grid takes the near pairs.
template <int Values> MD_REBO_KERNEL(sheet_kernel) {
    wait_for_last_kernel();
    int blocks = rebo_blocks(l.count), atom = blockIdx.x % blocks * REBO_BLOCK + threadIdx.x;
    if (atom >= l.count || cancelled(l, l.step))
        return;
    if (blockIdx.x < blocks)
        evaluate_sheet<Values>(l, r, atom);
    else
        exclude_near_pairs<Values>(r, atom);
}

// ---- Pass 3: a warp for each queued atom ----

static __device__ md_rebo_neighbor cluster_neighbor(const launch &l, const rebo_launch &r, int atom,
                                                    md_gpu_pair_entry entry) {
    fixed x[3];
    load_position(l, atom, x);
    return neighbor_of(l, x, entry, r.common.element[l.info[entry.atom].species]);
}

// The lanes scan the row of the atom's cluster, and collect the places of its near pairs. Whenever
// there are 32, each lane examines one.
static __device__ void examine_near_pairs(const launch &l, const rebo_launch &r, int atom) {
    __shared__ int collected_by_warp[REBO_BLOCK / 32][64];
    int *collected = collected_by_warp[threadIdx.x / 32];
    const md_rebo_atoms atoms = atoms_of<0>(r);
    const md_gpu_pair_entry *row = row_of_cluster(r.cluster_list, atom / MD_GPU_CLUSTER);
    int length = r.cluster_list.length[atom / MD_GPU_CLUSTER];
    for (int first = 0, count = 0; first < length || count > 0;) {
        for (; first < length && count < 32; first += 32) {
            int k = first + lane();
            bool near = k < length && tag_of(row[k]) >> atom % MD_GPU_CLUSTER & 1;
            md_real d[3];
            near = near && md_airebo_may_be_near(
                               &atoms, md_fixed_vector(cluster_neighbor(l, r, atom, row[k]).d,
                                                       atoms.strain, d));
            unsigned found = __ballot_sync(~0U, near);
            if (near)
                collected[count + __popc(found & ((1U << lane()) - 1))] = k;
            count += __popc(found);
        }
        __syncwarp(); // the places are in shared memory
        int k = lane() < count ? collected[count - 1 - lane()] : -1;
        count = max(count - 32, 0);
        __syncwarp(); // they are read before the next are collected
        if (k >= 0 && md_airebo_examine(&atoms, atom, cluster_neighbor(l, r, atom, row[k])))
            queue_term(l, r, {atom, ~k});
    }
}

MD_REBO_KERNEL(near_pairs_kernel) {
    wait_for_last_kernel();
    unsigned count = cancelled(l, l.step) ? 0 : r.queued->atoms;
    for (unsigned k = (blockIdx.x * REBO_BLOCK + threadIdx.x) / 32; k < count;
         k += gridDim.x * REBO_BLOCK / 32)
        examine_near_pairs(l, r, r.queued_atoms[k]);
}

// ---- Pass 4: a thread for each queued term ----

MD_REBO_KERNEL(terms_kernel) {
    wait_for_last_kernel();
    const md_rebo_atoms atoms = atoms_of<0>(r);
    size_t count = cancelled(l, l.step) ? 0 : min(size_t(r.queued->terms), r.term_capacity);
    // Consecutive warps of the queue go to different blocks, so a short queue uses the whole GPU.
    for (size_t k = (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + lane(); k < count;
         k += gridDim.x * REBO_BLOCK) {
        auto [atom, index] = r.queued_terms[k];
        md_rebo_neighbor neighbor =
            index >= 0
                ? *md_rebo_bond(&atoms, atom, index)
                : cluster_neighbor(l, r, atom,
                                   row_of_cluster(r.cluster_list, atom / MD_GPU_CLUSTER)[~index]);
        md_rebo_add_term(&atoms, atom, neighbor, index < 0);
    }
}

#define INSTANTIATE(name)                                                                          \
    template MD_REBO_KERNEL(name<MD_FORCE_VALUES>);                                                \
    template MD_REBO_KERNEL(name<MD_ADDED_VALUES>);
INSTANTIATE(bonds_kernel)
INSTANTIATE(bonds_and_distant_pairs_kernel)
INSTANTIATE(sheet_kernel)

// ---- On the host ----

// Points the launch at its arrays in `workspace`, and returns the bytes that they take.
static size_t divide_workspace(const md_gpu_system &system, uintptr_t workspace, rebo_launch &r) {
    size_t atoms = system.count, used = 0;
    auto take = [&](auto *&array, size_t length) {
        array = reinterpret_cast<std::remove_reference_t<decltype(array)>>(workspace + used);
        used += (length * sizeof *array + 255) / 256 * 256;
    };
    take(r.atoms.sums.part, r.atoms.sums.parts * MD_ADDED_VALUES * atoms);
    take(r.atoms.sums.scattered, MD_ADDED_VALUES * atoms);
    take(r.atoms.bond, max(r.atom_list.width, 3) * atoms);
    take(r.atoms.site, atoms);
    take(r.atoms.regular, atoms);
    take(r.close_pairs, atoms);
    take(r.queued_atoms, atoms);
    take(r.queued_terms, r.term_capacity);
    take(r.queued, 1);
    return used;
}

rebo_launch rebo_launch_of(const md_gpu_system &system, bool observed) {
    const md_gpu_unfused &unfused = system.unfused;
    rebo_launch r = {static_cast<const md_rebo_table *>(unfused.host_table)->common};
    r.atoms.table = static_cast<const md_rebo_table *>(unfused.table);
    if (system.features.moving_cell)
        r.atoms.strain = reinterpret_cast<const md_real *>(
                             &system.batch_buffer->step_record[system.step].rounded_coefficients) +
                         STRAIN;
    bool all_values = observed || md_features_need_virial(system.features);
    r.atoms.sums = {size_t(system.count), MD_AIREBO_PART + r.common.long_range,
                    all_values ? int(MD_ADDED_VALUES) : int(MD_FORCE_VALUES)};
    r.atom_list = unfused.list[MD_GPU_ATOM_LIST];
    r.cluster_list = unfused.list[MD_GPU_CLUSTER_LIST];
    for (const md_rebo_bond_range &range : r.common.range)
        r.longest_bond2 = md_max(r.longest_bond2, range.cutoff2);
    r.multi_element = system.multi_element;
    r.multiprocessors = system.multiprocessors;
    r.term_capacity = unfused.queue_capacity;
    divide_workspace(system, reinterpret_cast<uintptr_t>(unfused.workspace), r);
    return r;
}

size_t rebo::workspace_bytes(const md_gpu_system *system) {
    rebo_launch r = rebo_launch_of(*system, false);
    return divide_workspace(*system, 0, r);
}

bool rebo::fill_table(void *table, const md_bonded *bonded) {
    auto *filled = static_cast<md_rebo_table *>(table);
    md_rebo_table_fill(filled, static_cast<const md_rebo *>(bonded->parameters));
    return filled->common.long_range;
}

} // namespace MD_PRECISION
