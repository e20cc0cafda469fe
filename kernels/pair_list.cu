// Builds the neighbour list of the pair forces. A warp takes one atom, and its lanes share the bins
// around that atom. They count their neighbours, claim a row together, and search again to fill it.
#include "tile_tables.cuh"
#include "warp.cuh"

namespace MD_PRECISION {

struct pair_search {
    md_gpu_system system;
    md_bins bins;
    const md_pair_cutoffs *cutoffs;
};

// Calls visit(entry) for each neighbour in this lane's bins, which are every 32nd.
template <typename Visit>
static __device__ void visit_neighbors(const pair_search &job, int centre, Visit visit) {
    const md_gpu_system &system = job.system;

    int species = system.info[centre].species, layer = layer_of(system, centre);
    md_search found = md_search_begin(&job.bins, centre);
    for (int stride = lane() + 1;; stride = 32) {
        while (stride-- > 0)
            if (!md_search_next_bin(&job.bins, &found))
                return;
        for (; found.atom >= 0; found.atom = job.bins.next[found.atom]) {
            if (!md_search_in_range(&job.bins, &found))
                continue;
            uint32_t other = system.info[found.atom].species,
                     same_layer = layer_of(system, found.atom) == layer;
            if (md_pair_cutoffs_include(job.cutoffs, &job.bins.criterion, species, other,
                                        same_layer, found.d))
                visit(md_gpu_pair_entry{found.atom, pack_image(found.image) |
                                                        other << SPECIES_SHIFT |
                                                        same_layer << SAME_LAYER_SHIFT});
        }
    }
}

constexpr int ATOMS_PER_BLOCK = BLOCK / 32;

static __global__ void pair_list_kernel(const __grid_constant__ pair_search job,
                                        unsigned long long *entries) {
    const md_gpu_pairs &pairs = job.system.pairs;
    int atom = blockIdx.x * ATOMS_PER_BLOCK + threadIdx.x / 32;
    if (atom >= job.system.count)
        return; // the whole warp returns together

    int found = 0;
    visit_neighbors(job, atom, [&](md_gpu_pair_entry) { found++; });
    int before = running_sum(found) - found, count = sum_lanes(found);
    unsigned long long first = 0;
    if (lane() == 0) {
        first = atomicAdd(entries, static_cast<unsigned long long>(count));
        pairs.row[atom] = {first, count};
    }
    first = __shfl_sync(~0U, first, 0);
    if (first + count > pairs.capacity)
        return;
    md_gpu_pair_entry *next = pairs.entry + first + before;
    visit_neighbors(job, atom, [&](md_gpu_pair_entry entry) { *next++ = entry; });
}

cudaError_t build_pair_list(const md_gpu_system *system, const md_bins *bins,
                            const md_pair_cutoffs *cutoffs, unsigned long long *entries) {
    int blocks = (system->count - 1) / ATOMS_PER_BLOCK + 1;
    pair_list_kernel<<<blocks, BLOCK, 0, system->stream>>>({*system, *bins, cutoffs}, entries);
    return cudaGetLastError();
}

} // namespace MD_PRECISION
