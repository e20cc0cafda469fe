// AIREBO's exclusions. Each entry of a cluster's row has a mark, which says to which of the
// cluster's atoms a path of up to three bonds joins it. Bonds seldom change, so the marks are kept
// until one nearby does. They always follow from the present bonds alone.
//
// A warp takes one cluster, and four of its lanes share the bonds of each atom.
#pragma once

#include "rebo.cuh"

namespace MD_PRECISION {

// A mark has a bit for each atom that full-weight bonds join to the entry, and from this bit on,
// one for each atom that only weaker bonds join to it.
constexpr int PARTLY_JOINED = MD_GPU_CLUSTER;

__device__ inline uint16_t *marks_of_cluster(const rebo_launch &r, int cluster) {
    return r.marks + size_t(cluster) * r.cluster_list.width;
}

// Whether the paths from an atom have changed. If they have, the first atom on them whose bonds
// differ can still be reached.
__device__ inline bool paths_changed(const rebo_launch &r, const md_rebo_atoms &atoms, int i) {
    bool changed = r.changed[i];
    for (int a = threadIdx.x % LANES_PER_MEMBER; a < atoms.site[i].bonds; a += LANES_PER_MEMBER) {
        int k = md_rebo_neighbor_atom(md_rebo_bond(&atoms, i, a));
        changed |= r.changed[k];
        for (int b = 0, bonds = atoms.site[k].bonds; b < bonds; b++)
            changed |= r.changed[md_rebo_neighbor_atom(md_rebo_bond(&atoms, k, b))];
    }
    return changed;
}

// Takes `bond` from the end of a path, marks the entry there, and goes on for the `Bonds` that are
// left. `end.d` is a position.
template <int Bonds>
__device__ inline void follow(const launch &l, const md_rebo_atoms &atoms,
                              const md_gpu_pair_entry *row, row_table &table, md_rebo_neighbor end,
                              md_rebo_neighbor bond, unsigned mark) {
    md_real d[3], slope;
    md_real weight =
        md_rebo_weight(&atoms, md_rebo_neighbor_element(&end) + md_rebo_neighbor_element(&bond),
                       md_fixed_vector(bond.d, atoms.strain, d), &slope);
    if (weight == 0)
        return;
    if (weight < 1 && mark >> PARTLY_JOINED == 0)
        mark <<= PARTLY_JOINED;
    end = {{end.d[0] + bond.d[0], end.d[1] + bond.d[1], end.d[2] + bond.d[2]}, bond.code};
    int atom = md_rebo_neighbor_atom(&end);
    for (int k = table.bucket(atom); k >= 0; k = table.next[k]) {
        fixed x[3];
        load_position(l, row[k].atom, x);
        shift_to_image(l, row[k], x);
        if (md_fixed_equal(x, end.d))
            atomicOr(&table.mark[k], mark);
    }
    if constexpr (Bonds > 1)
#pragma unroll 1
        for (int k = 0, bonds = atoms.site[atom].bonds; k < bonds; k++) {
            md_rebo_neighbor next = *md_rebo_bond(&atoms, atom, k);
            if (!md_fixed_opposite(next.d, bond.d))
                follow<Bonds - 1>(l, atoms, row, table, end, next, mark);
        }
}

// Marks up to row_table::ENTRIES entries. `atom` is this lane's member, or -1.
__device__ inline void mark_entries(const launch &l, const md_rebo_atoms &atoms, int atom,
                                    const md_gpu_pair_entry *row, int length, uint16_t *marks) {
    extern __shared__ row_table tables[];
    row_table &table = tables[threadIdx.x / 32];
    for (int k = lane(); k < table.ENTRIES; k += 32) {
        table.head[k] = -1;
        table.mark[k] = 0;
    }
    __syncwarp(); // the table is empty
    for (int k = lane(); k < length; k += 32)
        table.next[k] = int16_t(atomicExch(&table.bucket(row[k].atom), k));
    __syncwarp(); // the table is full

    for (int a = lane() % LANES_PER_MEMBER; atom >= 0 && a < atoms.site[atom].bonds;
         a += LANES_PER_MEMBER) {
        md_rebo_neighbor start = {{}, uint32_t(atoms.site[atom].element)};
        load_position(l, atom, start.d);
        follow<3>(l, atoms, row, table, start, *md_rebo_bond(&atoms, atom, a),
                  1U << member_of_lane());
    }
    __syncwarp(); // every path is marked
    for (int k = lane(); k < length; k += 32)
        marks[k] = uint16_t(table.mark[k] & ~(table.mark[k] << PARTLY_JOINED));
    __syncwarp(); // the marks are stored, and the table is free
}

// The whole warp calls this, if the bonds of any atom have changed.
__device__ inline void update_marks(const launch &l, const rebo_launch &r,
                                    const md_rebo_atoms &atoms, int cluster) {
    int atom = cluster * MD_GPU_CLUSTER + member_of_lane();
    atom = atom < l.count ? atom : -1;
    if (!__any_sync(~0U, atom >= 0 && paths_changed(r, atoms, atom)))
        return;
    for (int first = 0, length = r.cluster_list.length[cluster]; first < length;
         first += row_table::ENTRIES)
        mark_entries(l, atoms, atom, row_of_cluster(r.cluster_list, cluster) + first,
                     min(length - first, row_table::ENTRIES), marks_of_cluster(r, cluster) + first);
}

} // namespace MD_PRECISION
