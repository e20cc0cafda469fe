/* The three-bond path of REBO, for a bond ij whose atoms and their other neighbours are all
 * regular. Every weight is then 1 and every coordination is 3, so P, pi and T are constants.
 *
 * Both atoms evaluate the bond. Atom i takes p_ij, half of the rest of the energy, and the
 * gradients with respect to its own three bonds. It sends each neighbour that neighbour's share. */
#ifndef MD_FORCES_REBO_SHEET_H
#define MD_FORCES_REBO_SHEET_H

#include "forces/rebo/bonds.h"
#include "forces/rebo/dihedral.h"
#include "forces/rebo/radial.h"

typedef struct {
    md_real d[3][3];         /* the atom's bonds */
    md_real beyond[3][2][3]; /* the other two bonds of each neighbour */
    uint32_t taken;          /* a bit for each bond that takes this path */
} md_rebo_sheet_atom;

/* Where the share of neighbour j goes. If either atom is not regular, the share is zero and goes to
 * the atom's own part j, which no other atom writes. */
typedef struct {
    int atom[3], part[3];
} md_rebo_sheet_targets;

/* Sets `other` to the two bonds of a regular atom that do not go back along `bond`, and returns the
 * index of the one that does. */
MD_INLINE int md_rebo_sheet_follow(const md_rebo_atoms *atoms, const md_rebo_neighbor *bond,
                                   md_rebo_neighbor other[2]) {
    int j = md_rebo_neighbor_atom(bond);
    md_rebo_neighbor first = *md_rebo_bond(atoms, j, 0), second = *md_rebo_bond(atoms, j, 1),
                     third = *md_rebo_bond(atoms, j, 2);
    int back = md_fixed_opposite(first.d, bond->d)    ? 0
               : md_fixed_opposite(second.d, bond->d) ? 1
                                                      : 2;
#ifdef __CUDA_ARCH__
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        other[0].d[c] = back == 0 ? second.d[c] : first.d[c];
        other[1].d[c] = back == 2 ? second.d[c] : third.d[c];
    }
    other[0].code = back == 0 ? second.code : first.code;
    other[1].code = back == 2 ? second.code : third.code;
#else /* a CPU copies faster than it selects */
    (void)third;
    other[0] = *md_rebo_bond(atoms, j, back == 0);
    other[1] = *md_rebo_bond(atoms, j, 2 - (back == 2));
#endif
    return back;
}

/* Finds atom i's bond j, and the other two bonds of that neighbour. Returns the bits that this
 * allows in `taken`. */
MD_INLINE uint32_t md_rebo_sheet_find(const md_rebo_atoms *atoms, int i, int j,
                                      md_rebo_neighbor *bond, md_rebo_neighbor other[2],
                                      md_rebo_sheet_targets *targets) {
    *bond = *md_rebo_bond(atoms, i, j);
    int neighbor = md_rebo_neighbor_atom(bond), back = md_rebo_sheet_follow(atoms, bond, other);
    uint32_t both = atoms->regular[i] & atoms->regular[neighbor];
    uint32_t beyond = atoms->regular[md_rebo_neighbor_atom(&other[0])] &
                      atoms->regular[md_rebo_neighbor_atom(&other[1])];
    targets->atom[j] = both ? neighbor : i;
    targets->part[j] = MD_REBO_NEIGHBOR_PART + (both ? back : j);
    return both ? (7U & ~(1U << j)) | beyond << j : 0;
}

MD_INLINE void md_rebo_sheet_load(const md_rebo_atoms *atoms, int i, md_rebo_sheet_atom *atom,
                                  md_rebo_sheet_targets *targets) {
    atom->taken = 7;
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        md_rebo_neighbor bond, other[2];
        atom->taken &= md_rebo_sheet_find(atoms, i, j, &bond, other, targets);
        md_fixed_vector(bond.d, atoms->strain, atom->d[j]);
        MD_UNROLL
        for (int l = 0; l < 2; l++)
            md_fixed_vector(other[l].d, atoms->strain, atom->beyond[j][l]);
    }
}

typedef struct {
    md_real u[3][3], r[3], inverse_r[3];
    md_real g[3], g_slope[3]; /* of the angle that bond j is not part of */
} md_rebo_sheet_geometry;

/* Returns the atom's share of bond j's energy, and adds the gradients with respect to its bonds. */
MD_INLINE md_real md_rebo_sheet_bond(const md_rebo_common *common, const md_rebo_sheet_atom *atom,
                                     const md_rebo_sheet_geometry *at, int j,
                                     md_real gradient[3][3]) {
    const md_real *axis = at->u[j];
    const int others[2] = {(j + 1) % 3, (j + 2) % 3};
    md_rebo_radial_values v = md_rebo_radial_at(&common->radial, at->r[j], at->inverse_r[j]);
    md_real p = md_rsqrt(1 + common->P + (at->g[others[0]] + at->g[others[1]]));
    md_real by_g = v.attraction * (p * p) * (p * MD_REAL(0.25));
    md_real by_square = 2 * v.attraction * common->T, dihedrals = 4, torsion = 0;
    const md_dihedral_arm far[2] = {md_dihedral_arm_of(axis, atom->beyond[j][0]),
                                    md_dihedral_arm_of(axis, atom->beyond[j][1])};
    MD_UNROLL
    for (int side = 0; side < 2; side++) {
        int k = others[side];
        md_dihedral_arm arm = md_dihedral_arm_of(axis, at->u[k]);
        md_real turn[3] = {0, 0, 0};
        MD_UNROLL
        for (int l = 0; l < 2; l++) {
            md_real cosine = md_real_dot(arm.direction, far[l].direction), slope;
            dihedrals = md_fma(-cosine, cosine, dihedrals);
            torsion += md_torsion(cosine, &slope);
            md_dihedral_add_turn(md_fma(by_square, cosine, common->epsT * slope), cosine, &arm,
                                 &far[l], turn);
        }
        md_dihedral_add_gradients(axis, &arm, turn, by_g * at->g_slope[others[1 - side]],
                                  at->inverse_r[k], at->inverse_r[j], gradient[k], gradient[j]);
    }
    md_real order = md_fma(common->T, dihedrals, p + common->pi);
    md_real_axpy(md_fma(-order, v.attraction_slope, v.repulsion_slope) / 2, axis, gradient[j]);
    return md_fma(common->epsT, torsion, md_fma(-order, v.attraction, v.repulsion)) / 2;
}

/* Sets the values of neighbours 0 to 2, and then the atom's own. It has no branch, so that the cpu
 * backend can run an atom in each SIMD lane. */
MD_INLINE void md_rebo_sheet_evaluate(const md_rebo_common *common, const md_rebo_sheet_atom *atom,
                                      md_real value[4][MD_ADDED_VALUES]) {
    md_rebo_sheet_geometry at;
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        md_real r2 = md_real_dot(atom->d[j], atom->d[j]);
        at.inverse_r[j] = md_rsqrt(r2);
        at.r[j] = r2 * at.inverse_r[j];
        md_real_scale(at.inverse_r[j], atom->d[j], at.u[j]);
    }
    MD_UNROLL
    for (int j = 0; j < 3; j++)
        at.g[j] = md_quintic_spline_select(
            &common->g, md_real_dot(at.u[(j + 1) % 3], at.u[(j + 2) % 3]), &at.g_slope[j]);
    MD_UNROLL
    for (int k = 0; k < 4; k++)
        MD_UNROLL
    for (int v = 0; v < MD_ADDED_VALUES; v++)
        value[k][v] = 0;

    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        bool taken = atom->taken & 1U << j;
        md_real gradient[3][3] = {{0}}, own[3] = {0, 0, 0}, offset[3];
        md_real energy = md_rebo_sheet_bond(common, atom, &at, j, gradient);
        value[j][MD_ADDED_ENERGY] = taken ? energy / 2 : 0;
        value[3][MD_ADDED_ENERGY] += value[j][MD_ADDED_ENERGY];
        md_real_scale(MD_REAL(-0.5), atom->d[j], offset); /* from the middle of the bond */
        MD_UNROLL
        for (int k = 0; k < 3; k++) {
            md_real neighbor[3];
            MD_UNROLL
            for (int c = 0; c < 3; c++) {
                gradient[k][c] = taken ? gradient[k][c] : 0;
                own[c] -= gradient[k][c];
                neighbor[c] = offset[c] + atom->d[k][c];
            }
            md_values_add_gradient(value[k], neighbor, gradient[k]);
        }
        md_values_add_gradient(value[3], offset, own);
    }
}

/* Whether atom i is the one that evaluates its bond k on the general path. */
MD_INLINE bool md_rebo_owns_general_bond(const md_rebo_atoms *atoms, int i, int k, uint32_t taken) {
    return (k >= 3 || !(taken & 1U << k)) && md_fixed_points_forward(md_rebo_bond(atoms, i, k)->d);
}

#endif
