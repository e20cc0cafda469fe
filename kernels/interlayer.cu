// The kernels of the interlayer force. forces/interlayer_formula.h describes its passes.
#include "coupled.cuh"
#include "layer_pairs.cuh"
#include "workspace.cuh"

namespace MD_PRECISION {

static __device__ normal_neighbors find_neighbors(const launch &l, const interlayer_launch &f,
                                                  int atom, const layer_atom &me) {
    normal_neighbors found = {};
#pragma unroll 4
    for (int k = 0, length = f.normal_list.length[atom]; k < length; k++) {
        md_gpu_pair_entry entry = f.normal_list.entry[size_t(k) * l.count + atom];
        layer_atom other = {{}, int(tag_of(entry))};
        load_position(l, entry.atom, other.x);
        shift_to_image(l, entry, other.x);
        md_real d[3];
        if (!(vector_between(me, other, f.strain, d) <
              f.table->normal_cutoff2[me.species][other.species]))
            continue;
#pragma unroll
        for (int n = 0; n < MD_NORMAL_NEIGHBORS; n++)
            if (found.count == n) {
                found.atom[n] = entry.atom;
                memcpy(found.v[n], d, sizeof d);
            }
        found.count++;
    }
    return found;
}

MD_INTERLAYER_KERNEL(normals_kernel) {
    wait_for_last_kernel(l);
    int atom = thread_atom();
    if (atom >= l.count || cancelled(l, l.step))
        return;
    layer_atom me = {{}, l.info[atom].species};
    load_position(l, atom, me.x);

    const normal_neighbors neighbors = find_neighbors(l, f, atom, me);
    layer_normal normal;
    if (!md_interlayer_normal_of(neighbors.v, neighbors.count, &normal)) {
        raise_stop_flag(l, l.step, MD_GPU_UNDEFINED_NORMAL);
        atomicMin(&l.status->undefined_normal,
                  static_cast<unsigned long long>(l.identity[atom].id) << 32 | neighbors.count);
    }
    f.atoms[atom] = me;
    f.normals[atom] = normal;
    f.neighbors[atom] = neighbors;
    for (int v = 0; v < f.sums.values; v++)
        *md_force_sums_scattered(&f.sums, v, atom) = 0;
}

// Blocks take near and far pairs in turn, so that each multiprocessor has some of both.
template <int Values, bool OneSpecies>
__global__ void __launch_bounds__(LAYER_BLOCK, MD_DOUBLE                   ? 3
                                               : Values == MD_FORCE_VALUES ? 6
                                                                           : 4)
    layer_pairs_kernel(const __grid_constant__ launch l,
                       const __grid_constant__ interlayer_launch f) {
    wait_for_last_kernel(l);
    constexpr int WARPS = LAYER_BLOCK / 32;
    int cluster = int(blockIdx.x / 2) * WARPS + int(threadIdx.x / 32);
    if (cluster >= cluster_count(l.count) || cancelled(l, l.step))
        return;
    if (blockIdx.x % 2)
        sum_far_pairs<Values, OneSpecies>(l, f, cluster);
    else
        sum_near_pairs<Values, OneSpecies>(l, f, cluster);
}

#define INSTANTIATE(...)                                                                           \
    template __global__ void layer_pairs_kernel<__VA_ARGS__>(                                      \
        const __grid_constant__ launch, const __grid_constant__ interlayer_launch)
INSTANTIATE(MD_FORCE_VALUES, false);
INSTANTIATE(MD_FORCE_VALUES, true);
INSTANTIATE(MD_ADDED_VALUES, false);
INSTANTIATE(MD_ADDED_VALUES, true);

MD_INTERLAYER_KERNEL(add_interlayer_kernel) {
    wait_for_last_kernel(l);
    int atom = thread_atom();
    if (atom >= l.count || cancelled(l, l.step))
        return;
    for (int v = 0; v < f.sums.values; v++) {
        md_real weight = v == MD_ADDED_ENERGY ? f.adding.with_energy : f.adding.weight;
        md_real &added = f.added[size_t(v) * l.count + atom];
        added =
            md_fma(weight, md_force_sums_total(&f.sums, v, atom), f.adding.accumulates ? added : 0);
    }
}

// ---- On the host ----

static size_t divide_workspace(const md_gpu_system &system, interlayer_launch &f) {
    workspace space = {system.interlayer.workspace};
    size_t atoms = system.count;
    space.take(f.atoms, atoms);
    space.take(f.normals, atoms);
    space.take(f.neighbors, atoms);
    space.take(f.sums.part, MD_ADDED_VALUES * atoms);
    space.take(f.sums.scattered, MD_ADDED_VALUES * atoms);
    return space.used;
}

interlayer_launch interlayer_launch_of(const md_gpu_system &system, bool observed) {
    const md_gpu_interlayer &interlayer = system.interlayer;
    if (!needs_interlayer(system, observed))
        return {};
    const auto *table = static_cast<const md_interlayer_table *>(interlayer.host_table);
    interlayer_launch f = {true, table->common,
                           static_cast<const md_interlayer_table *>(interlayer.table),
                           strain_of_step(system)};
    unsigned species = system.list[MD_GPU_FAR_LIST].species;
    int first = __builtin_ctz(species | 1U << (MD_MAX_ELEMENTS - 1));
    f.one_species = __builtin_popcount(species) == 1 && !(table->common.form & ~LAYER_FORM<true>);
    f.near = table->near[first][first];
    f.far = table->far[first][first];
    f.normal_list = system.list[MD_GPU_NORMAL_LIST];
    f.near_list = system.list[MD_GPU_NEAR_LIST];
    f.far_list = system.list[MD_GPU_FAR_LIST];
    f.sums = {size_t(system.count), 1, values_of_step(system, observed)};
    f.added = static_cast<md_real *>(system.pairs.added);
    f.adding = {md_real(md_gpu_impulse_weight(&system)), true, system.pairs.table != nullptr};
    divide_workspace(system, f);
    return f;
}

void launch_interlayer_force(const md_gpu_system &system, const launch &l, bool observed) {
    launch_interlayer(l, interlayer_launch_of(system, observed), chain_of(system));
}

void remove_impulse_weight(const md_gpu_system &system, const launch &l) {
    interlayer_launch f = interlayer_launch_of(system, true);
    f.adding = {1 - f.adding.weight, false, true};
    if (f.wanted && f.adding.weight != 0)
        launch_chained(add_interlayer_kernel, {blocks_for(l.count), BLOCK}, chain_of(system), l, f);
}

cudaError_t interlayer::evaluate(const md_gpu_system *system) {
    launch_interlayer_force(*system, launch_of(*system), true);
    return cudaGetLastError();
}

size_t interlayer::workspace_bytes(const md_gpu_system *system) {
    interlayer_launch f = {};
    return divide_workspace(*system, f);
}

double interlayer::fill_table(void *table, const md_interlayer *force) {
    auto *filled = static_cast<md_interlayer_table *>(table);
    md_interlayer_table_fill(filled, force);
    return filled->common.near;
}

} // namespace MD_PRECISION
