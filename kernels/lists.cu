// Builds an md_gpu_list. A row that is too long for its list is counted but not
// stored, and the statistics tell the host to widen the list.
#include "list_entry.cuh"
#include "warp.cuh"

namespace MD_PRECISION {

struct list_job {
    md_gpu_system system;
    md_bins bins;
    md_gpu_list list;
    md_gpu_list_stats *stats;

    __device__ bool lists(int atom) const {
        return list.species >> system.info[atom].species & 1;
    }
    __device__ int layer(int atom) const {
        return list.layers == MD_GPU_ANY_LAYER ? 0 : layer_of(system, atom);
    }
    __device__ bool pairs(int layer, int other) const {
        return (layer == other) != (list.layers == MD_GPU_OTHER_LAYERS);
    }
};

// One thread's pairs, for md_list_criterion_relax.
struct pair_counts {
    int listed, near;

    __device__ void add(const md_list_criterion &criterion, const double d[3]) {
        double range = criterion.cutoff + criterion.skin;
        listed++;
        near += md_dot(d, d) < range * range;
    }
};

// The whole warp calls this.
static __device__ void report(md_gpu_list_stats *stats, int width, pair_counts counts) {
    width = greatest_of_warp(width);
    unsigned long long listed = sum_lanes(counts.listed), near = sum_lanes(counts.near);
    if (lane() == 0) {
        atomicMax(&stats->width, width);
        atomicAdd(&stats->listed, listed);
        atomicAdd(&stats->near, near);
    }
}

// ---- By atom: a thread for each atom ----

static __device__ void insert_sorted(const list_job &job, int atom, int length,
                                     md_gpu_pair_entry added) {
    auto order = [&](md_gpu_pair_entry entry) {
        uint64_t species = job.list.by_species ? tag_of(entry) : 0;
        return species << 56 | uint64_t(job.system.identity[entry.atom].id) << 24 |
               image_order(entry);
    };
    size_t stride = job.system.count;
    md_gpu_pair_entry *place = job.list.entry + length * stride + atom;
    length = job.list.unsorted ? 0 : length;
    for (uint64_t key = length > 0 ? order(added) : 0; length > 0 && order(*(place - stride)) > key;
         length--) {
        *place = *(place - stride);
        place -= stride;
    }
    *place = added;
}

// The lanes of a warp go from bin to bin together. A `Plain` list is unsorted, and takes in every
// species and layer, so it needs to know nothing about a neighbour but its position.
template <bool Plain>
static __global__ void atom_list_kernel(const __grid_constant__ list_job job) {
    int atom = min(thread_atom(), job.system.count - 1);
    bool idle = atom != thread_atom() || !job.lists(atom);
    int layer = job.layer(atom);
    pair_counts counts = {};
    md_gpu_pair_entry *end = job.list.entry + atom;
    md_search found = md_search_begin(&job.bins, atom);
    while (md_search_next_bin(&job.bins, &found))
        for (int following = idle ? -1 : found.atom; __any_sync(~0U, following >= 0);) {
            if (following < 0)
                continue;
            found.atom = following;
            following = job.bins.next[following];
            if (!md_search_in_range(&job.bins, &found))
                continue;
            if (!Plain && !(job.lists(found.atom) && job.pairs(layer, job.layer(found.atom))))
                continue;
            if (Plain && counts.listed < job.list.width) {
                *end = list_entry(found.atom, found.image, 0);
                end += job.system.count;
            } else if (counts.listed < job.list.width) {
                insert_sorted(
                    job, atom, counts.listed,
                    list_entry(found.atom, found.image, job.system.info[found.atom].species));
            }
            counts.add(job.bins.criterion, found.d);
        }
    if (atom == thread_atom())
        job.list.length[atom] = counts.listed;
    report(job.stats, counts.listed, counts);
}

// ---- By cluster: a warp for each cluster ----
// The atoms of a cluster that lie in one bin share one search. The lanes share its bins, and
// collect the atoms there. Whenever there are 32 of those, each lane tests one.

struct cluster_search {
    int index, length;
    unsigned members; // a bit for each atom that has neighbours in the list
    int atom[MD_GPU_CLUSTER], layer[MD_GPU_CLUSTER];
    double origin[MD_GPU_CLUSTER][3];
    int64_t home[MD_GPU_CLUSTER][3];
    md_gpu_pair_entry collected[64];
};

static __device__ unsigned members_in_bin_of(const cluster_search &cluster, int leader) {
    unsigned same = 0;
    for (int m = 0; m < MD_GPU_CLUSTER; m++)
        same |= unsigned(cluster.home[m][0] == cluster.home[leader][0] &&
                         cluster.home[m][1] == cluster.home[leader][1] &&
                         cluster.home[m][2] == cluster.home[leader][2])
                << m;
    return same & cluster.members;
}

// The first of its members in range decides which search lists an atom, so no atom is listed twice.
static __device__ void offer(const list_job &job, cluster_search &cluster, unsigned searching,
                             md_gpu_pair_entry found, pair_counts &counts) {
    if (!job.lists(found.atom))
        return;
    const md_list_criterion &criterion = job.bins.criterion;
    double range = criterion.cutoff + criterion.skin, position[3];
    md_gather(job.bins.position, found.atom, position);
    const int image[3] = {image_of(found, 0), image_of(found, 1), image_of(found, 2)};
    double shift[3];
    md_cell_shift(&job.bins.extent.cell, image, shift);
    bool shifted = image[0] | image[1] | image[2];
    int layer = job.layer(found.atom);
    unsigned in_range = 0;
    for (int m = 0; m < MD_GPU_CLUSTER; m++) {
        if (!job.pairs(layer, cluster.layer[m]))
            continue;
        double d[3];
        for (int c = 0; c < 3; c++)
            d[c] = (position[c] - cluster.origin[m][c]) + shift[c];
        if (!(md_list_criterion_norm2(&criterion, d) < range * range) ||
            (found.atom == cluster.atom[m] && !shifted))
            continue;
        in_range |= 1U << m;
        if (searching >> m & 1)
            counts.add(criterion, d);
    }
    in_range &= cluster.members;
    if (!(in_range & -in_range & searching))
        return;
    int k = atomicAdd(&cluster.length, 1);
    if (k < job.list.width)
        job.list.entry[size_t(cluster.index) * job.list.width + k] =
            list_entry(found.atom, image, in_range);
}

// Moves the search to bin number `index` of those around its centre, and returns that bin's first
// atom, or -1.
static __device__ int enter_bin(const md_bins &bins, md_search &found, int index) {
    for (int k = 0; k < 3; k++) {
        found.offset[k] = index % (2 * bins.reach[k] + 1) - bins.reach[k] - (k == 0);
        index /= 2 * bins.reach[k] + 1;
    }
    md_search_next_bin(&bins, &found);
    return index == 0 ? found.atom : -1;
}

// The whole warp calls this.
static __device__ void search_bins(const list_job &job, cluster_search &cluster, unsigned searching,
                                   pair_counts &counts) {
    const int *reach = job.bins.reach;
    int bins = (2 * reach[0] + 1) * (2 * reach[1] + 1) * (2 * reach[2] + 1);
    md_search found = md_search_begin(&job.bins, cluster.atom[__ffs(searching) - 1]);
    for (int next_bin = 0, atom = -1, count = 0;
         next_bin < bins || count > 0 || __any_sync(~0U, atom >= 0);) {
        while (count < 32) {
            unsigned walking = __ballot_sync(~0U, atom >= 0);
            if (!walking && next_bin >= bins)
                break;
            if (!walking) {
                atom = enter_bin(job.bins, found, next_bin + lane());
                next_bin += 32;
            } else if (atom >= 0) {
                cluster.collected[count + __popc(walking & ((1U << lane()) - 1))] =
                    list_entry(atom, found.image, 0);
                atom = job.bins.next[atom];
            }
            count += __popc(walking);
        }
        __syncwarp(); // the collected atoms are in shared memory
        if (lane() < count)
            offer(job, cluster, searching, cluster.collected[count - 1 - lane()], counts);
        count = max(count - 32, 0);
        __syncwarp(); // they are read before the next are collected, and their entries are counted
    }
}

constexpr int CLUSTERS_PER_BLOCK = BLOCK / 32;

static __global__ void cluster_list_kernel(const __grid_constant__ list_job job) {
    __shared__ cluster_search clusters[CLUSTERS_PER_BLOCK];
    cluster_search &cluster = clusters[threadIdx.x / 32];
    int index = blockIdx.x * CLUSTERS_PER_BLOCK + threadIdx.x / 32;
    if (index >= cluster_count(job.system.count))
        return; // the whole warp returns together

    int place = index * MD_GPU_CLUSTER + lane(),
        atom = member_at(job.list, min(place, job.system.count - 1));
    unsigned members =
        __ballot_sync(~0U, lane() < MD_GPU_CLUSTER && place < job.system.count && job.lists(atom));
    if (lane() < MD_GPU_CLUSTER) {
        cluster.atom[lane()] = atom;
        cluster.layer[lane()] = job.layer(atom);
        md_gather(job.bins.position, atom, cluster.origin[lane()]);
        md_bins_locate(&job.bins, atom, cluster.home[lane()]);
    }
    if (lane() == 0) {
        cluster.index = index;
        cluster.length = 0;
        cluster.members = members;
    }
    __syncwarp(); // the cluster is in shared memory

    pair_counts counts = {};
    while (members) {
        unsigned searching = members_in_bin_of(cluster, __ffs(members) - 1);
        search_bins(job, cluster, searching, counts);
        members &= ~searching;
    }
    if (lane() == 0)
        job.list.length[index] = cluster.length;
    report(job.stats, cluster.length, counts);
}

cudaError_t build_list(const md_gpu_system *system, const md_bins *bins, const md_gpu_list *list,
                       md_gpu_list_stats *stats) {
    const list_job job = {*system, *bins, *list, stats};
    int blocks = (cluster_count(system->count) - 1) / CLUSTERS_PER_BLOCK + 1;
    bool plain = list->unsorted && list->species == ~0U && list->layers == MD_GPU_ANY_LAYER;
    if (list->by_cluster)
        cluster_list_kernel<<<blocks, BLOCK, 0, system->stream>>>(job);
    else
        (plain ? atom_list_kernel<true>
               : atom_list_kernel<false>)<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(
            job);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
