/* The pairs that bonds partly join. A pair's long-range energy is multiplied by C = 1 - w, where w
 * is the greatest product of the weights along a path of up to three bonds between its atoms. */
#ifndef MD_FORCES_AIREBO_NEAR_PAIRS_H
#define MD_FORCES_AIREBO_NEAR_PAIRS_H

#include "forces/airebo/long_range.h"
#include "forces/rebo/bonds.h"

typedef struct {
    md_real weight; /* 0 if there is no path */
    int bond[3];    /* at each atom on the way, the bond that the path takes, or -1 */
} md_airebo_path;

MD_INLINE md_real md_airebo_path_weight(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                        const md_airebo_path *path) {
    md_real weight = 1, d[3], slope;
    int atom = ij->i, element = ij->element_i;
    MD_UNROLL
    for (int step = 0; step < 3; step++)
        if (path->bond[step] >= 0) {
            md_rebo_neighbor bond = *md_rebo_bond(atoms, atom, path->bond[step]);
            weight *= md_rebo_weight(atoms, element + md_rebo_neighbor_element(&bond),
                                     md_fixed_vector(bond.d, atoms->strain, d), &slope);
            atom = md_rebo_neighbor_atom(&bond);
            element = md_rebo_neighbor_element(&bond);
        }
    return weight;
}

/* Sets `left` to what remains of the vector `wanted` after a bond, and returns whether that is 0.
 */
MD_INLINE bool md_airebo_arrives(const md_fixed wanted[3], const md_rebo_neighbor *bond,
                                 md_fixed left[3]) {
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        left[c] = wanted[c] - bond->d[c];
    return md_fixed_equal(wanted, bond->d);
}

MD_INLINE void md_airebo_keep_better(const md_rebo_atoms *atoms, const md_rebo_vector *ij, int a,
                                     int b, int c, md_airebo_path *best) {
    md_airebo_path path = {0, {a, b, c}};
    path.weight = md_airebo_path_weight(atoms, ij, &path);
    if (path.weight > best->weight)
        *best = path;
}

MD_INLINE md_airebo_path md_airebo_best_path(const md_rebo_atoms *atoms, const md_rebo_vector *ij) {
    md_airebo_path best = {0, {-1, -1, -1}};
    md_fixed left[3][3];
    for (int a = 0, of_i = atoms->site[ij->i].bonds; a < of_i && best.weight < 1; a++) {
        md_rebo_neighbor first = *md_rebo_bond(atoms, ij->i, a);
        int k = md_rebo_neighbor_atom(&first);
        if (md_airebo_arrives(ij->exact, &first, left[0]))
            md_airebo_keep_better(atoms, ij, a, -1, -1, &best);
        for (int b = 0, of_k = atoms->site[k].bonds; b < of_k; b++) {
            md_rebo_neighbor second = *md_rebo_bond(atoms, k, b);
            int m = md_rebo_neighbor_atom(&second);
            if (md_fixed_opposite(second.d, first.d))
                continue;
            if (md_airebo_arrives(left[0], &second, left[1]))
                md_airebo_keep_better(atoms, ij, a, b, -1, &best);
            for (int c = 0, of_m = atoms->site[m].bonds; c < of_m; c++) {
                md_rebo_neighbor third = *md_rebo_bond(atoms, m, c);
                if (md_airebo_arrives(left[1], &third, left[2]))
                    md_airebo_keep_better(atoms, ij, a, b, c, &best);
            }
        }
    }
    return best;
}

/* Scatters the forces of an energy of the pair that changes by `by_weight` with its path's weight.
 */
MD_INLINE void md_airebo_scatter_path(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                      const md_airebo_path *path, md_real by_weight) {
    md_real offset[3];
    md_real_scale(MD_REAL(-0.5), ij->d, offset);
    int atom = ij->i, element = ij->element_i;
    for (int step = 0; step < 3; step++) {
        int k = step == 0 ? path->bond[0] : step == 1 ? path->bond[1] : path->bond[2];
        if (k < 0)
            return;
        md_rebo_vector bond = md_rebo_measure(atoms, atom, element, *md_rebo_bond(atoms, atom, k));
        if (bond.dw != 0)
            md_rebo_scatter_stretch(atoms, &bond, offset,
                                    by_weight * (path->weight / bond.w) * bond.dw);
        md_real_axpy(1, bond.d, offset);
        atom = bond.j;
        element = bond.element_j;
    }
}

/* Subtracts atom i's share of what the path excludes from a distant pair. Atom j does the same. */
MD_INLINE void md_airebo_subtract_distant(const md_rebo_atoms *atoms, const md_rebo_vector *ij,
                                          const md_airebo_path *path) {
    md_real slope, gradient[3], offset[3];
    md_real energy = md_airebo_energy(&atoms->common->distant[ij->element_i + ij->element_j],
                                      atoms->common->morse, ij->r, ij->inverse_r, &slope);
    md_real_scale(path->weight * slope, ij->u, gradient);
    md_real_scale(MD_REAL(-0.5), ij->d, offset);
    md_force_sums_scatter(&atoms->sums, ij->i, offset, gradient, -path->weight * energy / 2);
    md_airebo_scatter_path(atoms, ij, path, -energy / 2);
}

#endif
