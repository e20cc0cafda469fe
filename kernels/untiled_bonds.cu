// The first launch of untiled.cuh: each atom's bonds, energy and partial forces.
#include "chained_launch.cuh"
#include "forces/tersoff/general.h"
#include "forces/tersoff/unrolled.h"
#include "untiled.cuh"
#include "verlet.cuh"

struct md_general_source {
    const MD_PRECISION::tagged_vector *vector;
    size_t stride;
    const md_gpu_atom_info *info;
};

MD_INLINE int md_general_bond(const md_general_source *source, int j, md_real d[3]) {
    const MD_PRECISION::tagged_vector bond = source->vector[j * source->stride];
    for (int c = 0; c < 3; c++)
        d[c] = bond.of[c];
    return source->info[bond.tag].species;
}

namespace MD_PRECISION {

constexpr int BONDS_BLOCK = 128;

// A thread has a few of these in shared memory, since their index is not a constant. They hold its
// first bonds, and before that the first entries that pruning keeps. Every candidate is stored
// after those that were kept, which spares a branch, so the last place is only ever overwritten.
union scratch {
    tagged_vector bond;
    md_gpu_pair_entry entry[sizeof(tagged_vector) / sizeof(md_gpu_pair_entry)];
};

constexpr int SCRATCH = MD_UNROLLED_BONDS + 1;

static __device__ scratch &scratch_at(int j) {
    __shared__ scratch memory[SCRATCH][BONDS_BLOCK];
    return memory[j][threadIdx.x];
}

static __device__ tagged_vector &first_bond(int j) {
    return scratch_at(j).bond;
}

struct row_part {
    md_gpu_pair_entry entry[LOADED_AT_ONCE];
};

// The last entry of a row is repeated to fill the part.
static __device__ row_part load_part(const launch &l, const md_gpu_list &list, int atom, int first,
                                     int length) {
    row_part part;
#pragma unroll
    for (int k = 0; k < LOADED_AT_ONCE; k++)
        part.entry[k] = list.entry[size_t(min(first + k, length - 1)) * l.count + atom];
    return part;
}

// Calls visit(entry, vector, in_range) for each entry of the atom's row, and with `in_range` false
// for a few more. Each part of the row is loaded in advance, and `next` is the first.
template <typename Visit>
static __device__ void scan_row(const launch &l, const md_gpu_list &list, int atom, int length,
                                row_part next, const fixed x[3], const md_real *strain,
                                md_real range2, Visit visit) {
#pragma unroll 1
    for (int first = 0; first < length; first += LOADED_AT_ONCE) {
        const row_part part = next;
        fixed exact[LOADED_AT_ONCE][3];
#pragma unroll
        for (int k = 0; k < LOADED_AT_ONCE; k++)
            load_position(l, first + k < length ? part.entry[k].atom : atom, exact[k]);
        if (first + LOADED_AT_ONCE < length)
            next = load_part(l, list, atom, first + LOADED_AT_ONCE, length);
        uint32_t images = 0;
#pragma unroll
        for (md_gpu_pair_entry entry : part.entry)
            images |= entry.code % (1 << TAG_SHIFT);
#pragma unroll
        for (int k = 0; k < LOADED_AT_ONCE && images; k++)
            shift_to_image(l, part.entry[k], exact[k]);
        md_real d[LOADED_AT_ONCE][3];
#pragma unroll
        for (int k = 0; k < LOADED_AT_ONCE; k++)
            for (int c = 0; c < 3; c++)
                d[k][c] = separation(x[c], exact[k][c]);
#pragma unroll
        for (int k = 0; k < LOADED_AT_ONCE && strain; k++)
            md_deform(strain, d[k]);
#pragma unroll
        for (int k = 0; k < LOADED_AT_ONCE; k++)
            visit(part.entry[k], d[k], (first + k < length) & (md_real_dot(d[k], d[k]) < range2));
    }
}

// The entries that pruning keeps. Those past LONGEST_PRUNED_ROW are only counted.
struct kept_row {
    static constexpr int EACH = sizeof(scratch) / sizeof(md_gpu_pair_entry),
                         SHARED = SCRATCH * EACH - 1;
    md_gpu_pair_entry *rest;
    int length;

    __device__ static md_gpu_pair_entry &in_shared(unsigned k) {
        return scratch_at(k / EACH).entry[k % EACH];
    }
    __device__ void offer(md_gpu_pair_entry entry, bool keep) {
        in_shared(min(length, SHARED)) = entry;
        if (keep && length >= SHARED)
            rest[min(length, LONGEST_PRUNED_ROW)] = entry;
        length += keep;
    }
    __device__ md_gpu_pair_entry operator[](int k) const {
        md_gpu_pair_entry entry = in_shared(min(k, SHARED));
        if (k >= SHARED)
            entry = rest[k];
        return entry;
    }
};

// An entry's place is the number of entries with a lower id, within its part of the row and outside
// it. Two images of one atom may come in either order, since at most one of them is bonded.
static __device__ void store_in_order_of_id(const launch &l, const untiled_bonds &u, int atom,
                                            const kept_row &kept) {
    int length = kept.length;
    constexpr int SOME = 12; // whose ids are in registers at once; few rows are longer
#pragma unroll 1
    for (int first = 0; first < length; first += SOME) {
        int id[SOME], place[SOME] = {};
#pragma unroll
        for (int k = 0; k < SOME; k++)
            id[k] = first + k < length ? l.identity[kept[first + k].atom].id : INT_MAX;
#pragma unroll
        for (int k = 0; k < SOME; k++)
#pragma unroll
            for (int other = 0; other < k; other++) {
                place[k] += id[other] <= id[k];
                place[other] += id[other] > id[k];
            }
#pragma unroll 1
        for (int outside = 0; outside < length - min(SOME, length - first); outside++) {
            bool earlier = outside < first;
            int other = l.identity[kept[earlier ? outside : outside + SOME].atom].id;
#pragma unroll
            for (int k = 0; k < SOME; k++)
                place[k] += earlier ? other <= id[k] : other < id[k];
        }
#pragma unroll
        for (int k = 0; k < SOME; k++)
            if (first + k < length)
                u.pruned.entry[size_t(place[k]) * l.count + atom] = kept[first + k];
    }
}

// Writes the atom's row of the pruned list, and returns its length.
static __device__ int prune(const launch &l, const untiled_bonds &u, int atom, const fixed x[3]) {
    md_gpu_pair_entry rest[LONGEST_PRUNED_ROW + 1];
    kept_row kept = {rest, 0};
    int listed = u.list.length[atom];
    if (listed > 0)
        scan_row(l, u.list, atom, listed, load_part(l, u.list, atom, 0, listed), x, nullptr,
                 u.pruned_range2, [&](md_gpu_pair_entry entry, const md_real *, bool near) {
                     kept.offer(entry, near);
                 });
    if (kept.length > LONGEST_PRUNED_ROW) {
        raise_stop_flag(l, l.step, MD_GPU_QUEUE_FULL);
        kept.length = LONGEST_PRUNED_ROW;
    }
    store_in_order_of_id(l, u, atom, kept);
    for (int c = 0; c < 3; c++)
        u.pruned_position[c][atom] = x[c];
    return u.pruned.length[atom] = kept.length;
}

// The pruned list is complete until some atom has moved by half of the margin. An atom asks for a
// new one if its next step at a quarter more speed could take it that far, so the stop flag is
// rarely needed.
static __device__ void check_motion(const launch &l, const untiled_bonds &u, int atom,
                                    const motion &m, bool prunes) {
    float moved2 = 0, speed2 = 0;
    for (int c = 0; c < 3; c++) {
        float moved = float(separation(u.pruned_position[c][atom], m.x[c]));
        moved2 = fmaf(moved, moved, moved2);
        speed2 = fmaf(float(m.v[c]), float(m.v[c]), speed2);
    }
    float room = u.longest_move - float(!prunes) * sqrtf(moved2),
          next_step = 2.5F * float(l.half_step);
    if (room < 0)
        raise_stop_flag(l, l.step, MD_GPU_PAIR_CLOSED);
    if (room < 0.02F || room * room < next_step * next_step * speed2)
        atomicExch(&u.pruning_step[(l.step + 1) % 2], l.step + 1);
}

// Returns the number of bonds, or 0 if they are not `wanted`. A branch on that would hold up
// the first loads.
static __device__ int find_bonds(const launch &l, const untiled_bonds &u, int atom, bool wanted) {
    motion m = load_motion(l, atom);
    int length = u.pruned.length[atom];
    row_part part = load_part(l, u.pruned, atom, 0, LOADED_AT_ONCE);
    bool prunes = u.is_new | (u.pruning_step[l.step % 2] == l.step);
    check_motion(l, u, atom, m, prunes);
    if (wanted && prunes) {
        length = prune(l, u, atom, m.x);
        part = load_part(l, u.pruned, atom, 0, LOADED_AT_ONCE);
    }
    int count = 0;
    scan_row(l, u.pruned, atom, wanted ? length : 0, part, m.x, u.strain, l.cutoff2,
             [&](md_gpu_pair_entry entry, const md_real d[3], bool bonded) {
                 const tagged_vector bond = {{d[0], d[1], d[2]}, entry.atom};
                 first_bond(min(count, MD_UNROLLED_BONDS)) = bond;
                 if (bonded && count >= MD_UNROLLED_BONDS && count < u.capacity)
                     u.vector[size_t(count) * l.count + atom] = bond;
                 count += bonded;
             });
    return count;
}

static __device__ void store_partners(const launch &l, const untiled_bonds &u, int atom,
                                      int count) {
    auto first = [&](int j) { return j < count ? first_bond(j).tag : -1; };
    u.partners[atom] = {first(0), first(1), first(2), first(3)};
    auto later = [&](int j) { return j < count ? u.vector[size_t(j) * l.count + atom].tag : -1; };
#pragma unroll 1
    for (int j = 4; j < count; j += 4)
        u.partners[size_t(j / 4) * l.count + atom] = {later(j), later(j + 1), later(j + 2),
                                                      later(j + 3)};
}

static __device__ void store_gradient(const launch &l, const untiled_bonds &u, int atom, int j,
                                      const md_real gradient[3], tagged_vector &own) {
    u.gradient[size_t(j) * l.count + atom] = {{gradient[0], gradient[1], gradient[2]}};
    for (int c = 0; c < 3; c++)
        own.of[c] += gradient[c];
}

static __device__ md_real evaluate_any_bonds(const launch &l, const untiled_bonds &u, int atom,
                                             tagged_vector &own) {
    md_real by_length[MD_MAX_BONDS], by_zeta[MD_MAX_BONDS];
    md_general_source source = {u.vector + atom, size_t(l.count), l.info};
    md_general_atom general = {&source, l.table, l.info[atom].species, own.tag, by_length, by_zeta};
    md_real energy = md_general_energy(&general);
    for (int j = 0; j < general.count; j++) {
        md_real gradient[3];
        md_general_gradient(&general, j, gradient);
        store_gradient(l, u, atom, j, gradient, own);
    }
    return energy;
}

// Returns whether the four-bond path can take these bonds.
template <bool MultiElement>
static __device__ bool load_unrolled(const launch &l, int atom, int count, md_unrolled &unrolled) {
    int species[MD_UNROLLED_BONDS];
#pragma unroll
    for (int j = 0; j < MD_UNROLLED_BONDS; j++) {
        tagged_vector bond = j < count ? first_bond(j) : tagged_vector{{}, atom};
        species[j] = MultiElement ? l.info[bond.tag].species : 0;
        for (int c = 0; c < 3; c++)
            unrolled.d[j][c] = bond.of[c];
    }
    if (MultiElement)
        md_unrolled_look_up(&unrolled, l.table, l.info[atom].species, species, MD_UNROLLED_BONDS);
    else
        md_unrolled_use_coefficients(&unrolled, &l.pair, &l.triple);
    bool unswitched = true;
#pragma unroll
    for (int j = 0; j < MD_UNROLLED_BONDS; j++)
        unswitched &= md_unrolled_classify(&unrolled, j, j < count, l.cutoff2);
    return count <= MD_UNROLLED_BONDS && (unswitched || l.unrolled_takes_any_length);
}

template <bool MultiElement>
static __global__ void __launch_bounds__(BONDS_BLOCK, MD_DOUBLE ? 3 : 7)
    bonds_kernel(const __grid_constant__ launch l, const __grid_constant__ untiled_bonds u) {
    wait_for_last_kernel(l);
    delay_if_asked(l, l.step);
    int thread = blockIdx.x * BONDS_BLOCK + threadIdx.x, atom = min(thread, l.count - 1);
    bool wanted = (thread == atom) & !cancelled(l, l.step);
    int count = find_bonds(l, u, atom, wanted);
    if (!wanted)
        return;
    if (count > u.capacity) {
        raise_stop_flag(l, l.step, MD_GPU_QUEUE_FULL);
        count = u.capacity;
    }
    store_partners(l, u, atom, count);

    md_unrolled unrolled;
    bool unrolls = load_unrolled<MultiElement>(l, atom, count, unrolled);
    for (int j = 0; j < min(count, MD_UNROLLED_BONDS) && (u.keeps_vectors || !unrolls); j++)
        u.vector[size_t(j) * l.count + atom] = first_bond(j);
    tagged_vector own = {{}, count};
    md_real energy;
    if (unrolls) {
        md_real gradient[MD_UNROLLED_BONDS][3];
        energy = md_unrolled_energy(&unrolled, MD_UNROLLED_BONDS, true, gradient);
#pragma unroll
        for (int j = 0; j < MD_UNROLLED_BONDS && j < count; j++)
            store_gradient(l, u, atom, j, gradient[j], own);
    } else {
        energy = evaluate_any_bonds(l, u, atom, own);
    }
    u.own[atom] = own;
    if (u.keeps_vectors)
        u.energy[atom] = energy;
}

void launch_untiled_bonds(const md_gpu_system &system, const launch &l, const untiled_bonds &u) {
    launch_chained(system.multi_element ? bonds_kernel<true> : bonds_kernel<false>,
                   {(l.count - 1) / BONDS_BLOCK + 1, BONDS_BLOCK}, chain_of(system), l, u);
}

} // namespace MD_PRECISION
