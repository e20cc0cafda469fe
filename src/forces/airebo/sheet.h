/* The near pairs of an atom in an intact sheet, where every bond has the weight 1.
 *
 * The atom lists the ends of its 21 paths of up to three bonds, which are its excluded pairs. If as
 * many of them are close as the sum over distant pairs has counted, no pair needs b*. */
#ifndef MD_FORCES_AIREBO_SHEET_H
#define MD_FORCES_AIREBO_SHEET_H

#include "forces/airebo/long_range.h"
#include "forces/rebo/sheet.h"

enum { MD_AIREBO_PATHS = 3 + 6 + 12 };

typedef struct {
    uint64_t key[1 + MD_AIREBO_PATHS]; /* of the atom itself, and of each end so far */
    uint32_t close_pairs;
    md_real value[MD_ADDED_VALUES];
} md_airebo_exclusions;

/* Tells apart the images of an atom, which are at least 0.5 angstrom from each other. */
MD_INLINE uint64_t md_airebo_image_key(const md_rebo_neighbor *end) {
    uint32_t place = 0;
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        place = place << 10 | ((uint32_t)(end->d[c] >> (MD_FRACTION_BITS - 3)) & 1023);
    return (uint64_t)place << 32 | end->code;
}

/* Takes the end of path number `path`, unless an earlier path has ended there. */
MD_INLINE void md_airebo_exclude(const md_rebo_atoms *atoms, const md_rebo_neighbor *end, int path,
                                 md_airebo_exclusions *found) {
    const md_airebo_radial *radial = &atoms->common->distant[0];
    uint64_t key = found->key[1 + path] = md_airebo_image_key(end);
    bool first = true;
    MD_UNROLL
    for (int k = 0; k <= path; k++)
        first &= found->key[k] != key;
    md_real d[3], r2 = md_fixed_vector(end->d, atoms->strain, d);
    found->close_pairs += first & (r2 < radial->close2);
    if (!first || r2 < radial->close2)
        return;
    md_real inverse_r = md_rsqrt(r2), slope, gradient[3], offset[3];
    found->value[MD_ADDED_ENERGY] -=
        md_airebo_energy(radial, atoms->common->morse, r2 * inverse_r, inverse_r, &slope) / 2;
    md_real_scale(slope * inverse_r, d, gradient);
    md_real_scale(MD_REAL(-0.5), d, offset);
    md_values_add_gradient(found->value, offset, gradient);
}

MD_INLINE md_rebo_neighbor md_airebo_extend(const md_rebo_neighbor *end, md_rebo_neighbor bond) {
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        bond.d[c] += end->d[c];
    return bond;
}

/* Subtracts the joined pairs from the atom's part. If that is not all that its near pairs need,
 * this changes nothing and returns false. */
MD_INLINE bool md_airebo_sheet_exclude(const md_rebo_atoms *atoms, int i, uint32_t close_pairs) {
    md_airebo_exclusions found = {{2 * (uint64_t)i}, 0, {0}};
    uint32_t regular = atoms->regular[i];
    if (!regular)
        return false;
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        md_rebo_neighbor first = *md_rebo_bond(atoms, i, j), second[2], third[2];
        regular &= atoms->regular[md_rebo_neighbor_atom(&first)];
        md_rebo_sheet_follow(atoms, &first, second);
        md_airebo_exclude(atoms, &first, 7 * j, &found);
        MD_UNROLL
        for (int k = 0; k < 2; k++) {
            regular &= atoms->regular[md_rebo_neighbor_atom(&second[k])];
            md_rebo_sheet_follow(atoms, &second[k], third);
            md_rebo_neighbor middle = md_airebo_extend(&first, second[k]);
            md_airebo_exclude(atoms, &middle, 7 * j + 3 * k + 1, &found);
            MD_UNROLL
            for (int l = 0; l < 2; l++) {
                md_rebo_neighbor end = md_airebo_extend(&middle, third[l]);
                md_airebo_exclude(atoms, &end, 7 * j + 3 * k + 2 + l, &found);
            }
        }
    }
    if (!regular || found.close_pairs != close_pairs)
        return false;
    MD_UNROLL
    for (int v = 0; v < MD_ADDED_VALUES; v++)
        if (v < atoms->sums.values)
            *md_force_sums_part(&atoms->sums, MD_AIREBO_PART, v, i) += found.value[v];
    return true;
}

#endif
