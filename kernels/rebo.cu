// The kernels of REBO2 and AIREBO. forces/rebo/bonds.h describes the three passes. The second
// queues the terms that it cannot evaluate, so that the threads of the third all have work, however
// few the defects are.
#include "distant_pairs.cuh"
#include "forces/rebo/sheet.h"
#include "forces/rebo/terms.h"
#include "integrator.cuh"
#include "workspace.cuh"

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
template <int Values> MD_REBO_KERNEL(bonds_kernel) {
    int thread = blockIdx.x * REBO_BLOCK + threadIdx.x, atom = min(thread, l.count - 1);
    int length = r.atom_list.length[atom], element = r.common.element[l.info[atom].species];
    wait_for_last_kernel(l);
    fixed x[3];
    load_position(l, atom, x);
    if (cancelled(l, l.step) || atom != thread)
        return;
    if (atom == 0)
        r.progress->queued[BOND_QUEUE] = r.progress->queued[PAIR_QUEUE] = 0;
    const md_rebo_atoms atoms = atoms_of<Values>(r);
    md_rebo_bond_search search = md_rebo_search_begin(&atoms, atom, element);
    bool changed = false;
    for (int first = 0; first < length; first += 32) {
        const md_gpu_pair_entry *column = &r.atom_list.entry[size_t(first) * l.count + atom];
        bond_masks *kept = &r.masks[size_t(first / 32) * l.count + atom];
        bond_masks now = {}, before = r.common.long_range ? *kept : now;
        for (unsigned near =
                 screen_neighbors(l, r, atoms.strain, column, min(length - first, 32), x);
             near; near &= near - 1) {
            md_gpu_pair_entry entry = column[size_t(__ffs(near) - 1) * l.count];
            md_real weight = md_rebo_search_offer(
                &atoms, &search, neighbor_of(l, x, entry, r.common.element[tag_of(entry)]));
            now.bonded |= weight > 0 ? near & -near : 0;
            now.full_weight |= weight == 1 ? near & -near : 0;
        }
        if (r.common.long_range &&
            (now.bonded != before.bonded || now.full_weight != before.full_weight)) {
            *kept = now;
            r.progress->any_changed = changed = true;
        }
    }
    md_rebo_search_end(&atoms, &search);
    r.changed[atom] = changed;
}

// ---- Pass 2 ----

template <int Values> static __device__ void evaluate_sheet(const launch &l, const rebo_launch &r) {
    int atom = blockIdx.x * REBO_BLOCK + threadIdx.x;
    if (atom >= l.count)
        return;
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
            enqueue(l, r, BOND_QUEUE, {atom, k});
}

template <int Values> MD_REBO_KERNEL(sheet_kernel) {
    wait_for_last_kernel(l);
    if (!cancelled(l, l.step))
        evaluate_sheet<Values>(l, r);
}

// The first blocks take the bonds, and the others the clusters.
template <int Values>
__global__ void __launch_bounds__(REBO_BLOCK, MD_DOUBLE                   ? 3
                                              : Values == MD_FORCE_VALUES ? 5
                                                                          : 4)
    sheet_and_distant_pairs_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ rebo_launch r) {
    int block = int(blockIdx.x) - rebo_blocks(l.count);
    int cluster = block * (REBO_BLOCK / 32) + int(threadIdx.x / 32);
    bool has_cluster = block >= 0 && cluster < cluster_count(l.count);
    cluster_row row = has_cluster ? load_cluster_row(r, cluster) : cluster_row{};
    wait_for_last_kernel(l);
    bool any_changed = r.progress->any_changed;
    if (cancelled(l, l.step))
        return;
    if (block < 0)
        evaluate_sheet<Values>(l, r);
    if (has_cluster && any_changed)
        update_marks(l, r, atoms_of<Values>(r), cluster);
    if (has_cluster)
        sum_distant_pairs<Values>(l, r, row);
}

// ---- Pass 3: a thread for each queued term ----

static __device__ void evaluate_term(const launch &l, const rebo_launch &r, queue_id id,
                                     queued_term term) {
    const md_rebo_atoms atoms = atoms_of<0>(r);
    md_rebo_term_kind kind = MD_REBO_BOND;
    md_rebo_neighbor neighbor;
    if (id == BOND_QUEUE) {
        neighbor = *md_rebo_bond(&atoms, term.atom, term.index);
    } else {
        int cluster = term.atom / MD_GPU_CLUSTER, member = term.atom % MD_GPU_CLUSTER;
        neighbor =
            cluster_neighbor(l, r, term.atom, row_of_cluster(r.cluster_list, cluster)[term.index]);
        bool joined = marks_of_cluster(r, cluster)[term.index] >> (PARTLY_JOINED + member) & 1;
        kind = joined ? MD_AIREBO_PARTLY_JOINED : MD_AIREBO_UNJOINED;
    }
    md_rebo_add_term(&atoms, term.atom, neighbor, kind);
}

MD_REBO_KERNEL(terms_kernel) {
    wait_for_last_kernel(l);
    const rebo_progress progress = *r.progress;
    if (cancelled(l, l.step))
        return;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        r.progress->any_changed = false;
    size_t bonds = min(size_t(progress.queued[BOND_QUEUE]), r.queue_capacity),
           pairs = min(size_t(progress.queued[PAIR_QUEUE]), r.queue_capacity);
    // Consecutive warps of a queue go to different blocks, so a short queue uses the whole GPU.
    for (size_t k = (threadIdx.x / 32 * gridDim.x + blockIdx.x) * 32 + lane(); k < bonds + pairs;
         k += gridDim.x * REBO_BLOCK)
        evaluate_term(l, r, k < bonds ? BOND_QUEUE : PAIR_QUEUE,
                      k < bonds ? r.queue[BOND_QUEUE][k] : r.queue[PAIR_QUEUE][k - bonds]);
}

#define INSTANTIATE(name)                                                                          \
    template MD_REBO_KERNEL(name<MD_FORCE_VALUES>);                                                \
    template MD_REBO_KERNEL(name<MD_ADDED_VALUES>);
INSTANTIATE(bonds_kernel)
INSTANTIATE(sheet_and_distant_pairs_kernel)
INSTANTIATE(sheet_kernel)

// ---- On the host ----

// Points the launch at its arrays, and returns the bytes that they take.
static size_t divide_workspace(const md_gpu_system &system, rebo_launch &r) {
    workspace space = {system.unfused.workspace};
    size_t atoms = system.count;
    space.take(r.atoms.sums.part, r.atoms.sums.parts * MD_ADDED_VALUES * atoms);
    space.take(r.atoms.sums.scattered, MD_ADDED_VALUES * atoms);
    space.take(r.atoms.bond, max(r.atom_list.width, 3) * atoms);
    space.take(r.atoms.site, atoms);
    space.take(r.atoms.regular, atoms);
    space.take(r.queue[BOND_QUEUE], r.queue_capacity);
    space.take(r.queue[PAIR_QUEUE], r.queue_capacity);
    space.take(r.progress, 1);
    space.take(r.masks, (r.atom_list.width + 31) / 32 * atoms);
    space.take(r.marks, size_t(cluster_count(system.count)) * r.cluster_list.width);
    space.take(r.changed, atoms);
    return space.used;
}

rebo_launch rebo_launch_of(const md_gpu_system &system, bool observed) {
    const md_gpu_unfused &unfused = system.unfused;
    rebo_launch r = {static_cast<const md_rebo_table *>(unfused.host_table)->common};
    r.atoms.table = static_cast<const md_rebo_table *>(unfused.table);
    r.atoms.strain = strain_of_step(system);
    r.atoms.sums = {size_t(system.count), MD_AIREBO_PART + r.common.long_range,
                    values_of_step(system, observed)};
    r.atom_list = system.list[MD_GPU_BOND_LIST];
    r.cluster_list = system.list[MD_GPU_LONG_RANGE_LIST];
    for (const md_rebo_bond_range &range : r.common.range)
        r.longest_bond2 = md_max(r.longest_bond2, range.cutoff2);
    r.multi_element = system.multi_element;
    r.multiprocessors = system.multiprocessors;
    r.queue_capacity = unfused.queue_capacity;
    divide_workspace(system, r);
    return r;
}

size_t rebo::workspace_bytes(const md_gpu_system *system) {
    rebo_launch r = rebo_launch_of(*system, false);
    return divide_workspace(*system, r);
}

size_t rebo::table_bytes(const md_bonded *) {
    return sizeof(md_rebo_table);
}

void rebo::fill_table(void *table, const md_bonded *bonded) {
    md_rebo_table_fill(static_cast<md_rebo_table *>(table),
                       static_cast<const md_rebo *>(bonded->parameters));
}

} // namespace MD_PRECISION
