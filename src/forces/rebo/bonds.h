/* REBO2 and AIREBO on the cpu and cuda backends. A backend takes these passes over the atoms, and
 * ends each before it starts the next. Only AIREBO has the parts in brackets.
 *
 *   1. Find each atom's bonds (this file).
 *   2. Evaluate the bonds among three-coordinated carbon atoms (sheet.h). [Sum the distant pairs:
 *      airebo/long_range.h.]
 *   3. Evaluate all other bonds, [and the pairs that are close or partly joined] (terms.h).
 *
 * The present positions alone decide which path a term takes, so the age of the neighbour lists
 * changes no bit. Vectors are kept in fixed point, where their sums are exact. Two paths along
 * bonds therefore end at the same image of an atom just when their vectors are equal. */
#ifndef MD_FORCES_REBO_BONDS_H
#define MD_FORCES_REBO_BONDS_H

#include "base/fixed_point.h"
#include "forces/force_sums.h"
#include "forces/rebo/table.h"

/* The parts of md_force_sums: an atom's own, one from each of three neighbours, and AIREBO's. */
enum { MD_REBO_OWN_PART, MD_REBO_NEIGHBOR_PART, MD_AIREBO_PART = MD_REBO_NEIGHBOR_PART + 3 };

/* A neighbour of some atom. */
typedef struct __attribute__((aligned(16))) {
    md_fixed d[3]; /* to the neighbour, in the reference cell */
    uint32_t code; /* 2 atom + element */
} md_rebo_neighbor;

MD_INLINE int md_rebo_neighbor_atom(const md_rebo_neighbor *neighbor) {
    return (int)(neighbor->code >> 1);
}

MD_INLINE int md_rebo_neighbor_element(const md_rebo_neighbor *neighbor) {
    return (int)(neighbor->code & 1);
}

typedef struct __attribute__((aligned(16))) {
    md_real coordination[2]; /* the weights of its bonds to carbon, and to hydrogen */
    int bonds, element;
} md_rebo_site;

typedef struct {
    const md_rebo_common *common; /* the table's, or a copy that is faster to read */
    const md_rebo_table *table;
    const md_real *strain; /* for md_deform, or NULL */
    md_force_sums sums;

    md_rebo_neighbor *bond; /* [k][atom], with room for every listed neighbour, and at least 3 */
    md_rebo_site *site;

    /* [atom] Whether it is a carbon atom with just three bonds, all to carbon and of full weight,
     * and with no angle near 180 degrees or under 61. Every ring of three then has an atom that is
     * not regular. */
    uint8_t *regular;
} md_rebo_atoms;

MD_INLINE md_rebo_neighbor *md_rebo_bond(const md_rebo_atoms *atoms, int atom, int k) {
    return &atoms->bond[(size_t)k * atoms->sums.atoms + (size_t)atom];
}

/* The weight w of a pair of atoms at the squared distance r2. */
MD_INLINE md_real md_rebo_weight(const md_rebo_atoms *atoms, int pair, md_real r2, md_real *slope) {
    const md_rebo_bond_range *range = &atoms->common->range[pair];
    *slope = 0;
    if (r2 < range->full2 || r2 >= range->cutoff2)
        return r2 < range->full2 ? 1 : 0;
    return md_switch_cosine(&atoms->table->pair[pair].weight, r2 * md_rsqrt(r2), slope);
}

/* The largest squared cosine of an angle that is not near 0 or 180 degrees. */
#define MD_REBO_STRAIGHTEST2 MD_REAL(0.98)

MD_INLINE bool md_rebo_angle_is_regular(const md_real later[3], const md_real earlier[3]) {
    md_real dot = md_real_dot(later, earlier);
    md_real most = dot > 0 ? MD_REAL(0.23) : MD_REBO_STRAIGHTEST2;
    return dot * dot <= most * md_real_dot(later, later) * md_real_dot(earlier, earlier);
}

/* ---- Pass 1: begin, offer each listed neighbour in order of id and image, and end ---- */

typedef struct {
    int atom;
    md_rebo_site site;
    bool regular;
    md_real last[2][3]; /* the last two bonds */
} md_rebo_bond_search;

MD_INLINE md_rebo_bond_search md_rebo_search_begin(const md_rebo_atoms *atoms, int atom,
                                                   int element) {
    md_rebo_bond_search search = {atom,
                                  {{0, 0}, 0, element},
                                  atoms->common->sheet_path && element == MD_REBO_CARBON,
                                  {{0, 0, 0}, {0, 0, 0}}};
    return search;
}

/* Both atoms must be carbon or hydrogen. Returns the pair's weight. */
MD_INLINE md_real md_rebo_search_offer(const md_rebo_atoms *atoms, md_rebo_bond_search *search,
                                       md_rebo_neighbor neighbor) {
    int element = md_rebo_neighbor_element(&neighbor), pair = search->site.element + element;
    md_real d[3], r2 = md_fixed_vector(neighbor.d, atoms->strain, d), slope;
    if (!(r2 < atoms->common->range[pair].cutoff2))
        return 0;
    *md_rebo_bond(atoms, search->atom, search->site.bonds++) = neighbor;
    md_real weight = md_rebo_weight(atoms, pair, r2, &slope);
    search->regular &= element == MD_REBO_CARBON && r2 < atoms->common->range[pair].full2;
    MD_UNROLL
    for (int k = 0; k < 2; k++) {
        search->regular &= md_rebo_angle_is_regular(d, search->last[k]);
        search->site.coordination[k] += element == k ? weight : 0;
    }
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        search->last[1][c] = search->last[0][c];
        search->last[0][c] = d[c];
    }
    return weight;
}

/* Pads the atom's bonds to three, so that pass 2 can follow them without a test. */
MD_INLINE void md_rebo_search_end(const md_rebo_atoms *atoms, const md_rebo_bond_search *search) {
    const md_rebo_neighbor itself = {{0, 0, 0}, 2 * (uint32_t)search->atom};
    for (int k = search->site.bonds; k < 3; k++)
        *md_rebo_bond(atoms, search->atom, k) = itself;
    atoms->site[search->atom] = search->site;
    atoms->regular[search->atom] = search->regular && search->site.bonds == 3;
    for (int v = 0; v < atoms->sums.values; v++)
        *md_force_sums_scattered(&atoms->sums, v, search->atom) = 0;
}

/* ---- A pair of atoms i and j, as the general path sees it ---- */

typedef struct {
    int i, j, element_i, element_j;
    md_fixed exact[3];
    md_real d[3], u[3], r, inverse_r; /* r_j - r_i, its direction, and its length */
    md_real w, dw;                    /* the weight, which is 0 without a bond, and its slope */
} md_rebo_vector;

MD_INLINE md_rebo_vector md_rebo_measure(const md_rebo_atoms *atoms, int i, int element,
                                         md_rebo_neighbor neighbor) {
    md_rebo_vector v;
    v.i = i;
    v.j = md_rebo_neighbor_atom(&neighbor);
    v.element_i = element;
    v.element_j = md_rebo_neighbor_element(&neighbor);
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        v.exact[c] = neighbor.d[c];
    md_real r2 = md_fixed_vector(v.exact, atoms->strain, v.d);
    v.inverse_r = md_rsqrt(r2);
    v.r = r2 * v.inverse_r;
    md_real_scale(v.inverse_r, v.d, v.u);
    v.w = md_rebo_weight(atoms, element + v.element_j, r2, &v.dw);
    return v;
}

MD_INLINE md_rebo_vector md_rebo_reversed(const md_rebo_vector *ij) {
    md_rebo_vector ji = *ij;
    ji.i = ij->j;
    ji.j = ij->i;
    ji.element_i = ij->element_j;
    ji.element_j = ij->element_i;
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        ji.exact[c] = -ij->exact[c];
        ji.d[c] = -ij->d[c];
        ji.u[c] = -ij->u[c];
    }
    return ji;
}

/* Sets *ik to bond k of atom i, unless that is the bond to j. */
MD_INLINE bool md_rebo_other_bond(const md_rebo_atoms *atoms, const md_rebo_vector *ij, int k,
                                  md_rebo_vector *ik) {
    md_rebo_neighbor bond = *md_rebo_bond(atoms, ij->i, k);
    if (md_fixed_equal(bond.d, ij->exact))
        return false;
    *ik = md_rebo_measure(atoms, ij->i, ij->element_i, bond);
    return true;
}

/* Scatters the force of an energy that changes by `by_length` with the length of this bond. `start`
 * is the offset of the bond's atom i from the owners of that energy. */
MD_INLINE void md_rebo_scatter_stretch(const md_rebo_atoms *atoms, const md_rebo_vector *bond,
                                       const md_real start[3], md_real by_length) {
    md_real gradient[3], end[3] = {start[0], start[1], start[2]};
    md_real_axpy(1, bond->d, end);
    md_real_scale(by_length, bond->u, gradient);
    md_force_sums_scatter(&atoms->sums, bond->j, end, gradient, 0);
    md_real_scale(-1, gradient, gradient);
    md_force_sums_scatter(&atoms->sums, bond->i, start, gradient, 0);
}

#endif
