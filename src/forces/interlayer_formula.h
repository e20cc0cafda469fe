/* The interlayer force on the cpu and cuda backends, from the side of one atom i, which sums over
 * all of its partners j. The vector d is r_j - r_i. An evaluation has three passes:
 *
 *   1. md_interlayer_normal_of gives each atom its normal.
 *   2. md_interlayer_add_far and md_interlayer_near give an atom all that its pairs add to it, and
 *      dU_i/dn_i. Each leaves out the pairs of the other, by their present distance.
 *   3. md_interlayer_normal_gradients turns dU_i/dn_i into forces on the normal's neighbours.
 *
 * `form` is a constant wherever speed matters. Nothing else branches, so the loops vectorise. */
#ifndef MD_FORCES_INTERLAYER_FORMULA_H
#define MD_FORCES_INTERLAYER_FORMULA_H

#include "forces/distant_sums.h"
#include "forces/interlayer_table.h"

/* ---- Normals ---- */

MD_INLINE void md_interlayer_cross(const md_real a[3], const md_real b[3], md_real product[3]) {
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        product[c] = md_fma(a[(c + 1) % 3], b[(c + 2) % 3], -(a[(c + 2) % 3] * b[(c + 1) % 3]));
}

typedef struct {
    md_real n[3];
    md_real inverse_length; /* of the cross product, or 0 for a normal that is fixed along z */
} md_interlayer_normal;

/* `v` has the vectors to the first three of the atom's `count` neighbours, in order of id and
 * image, and zeros for any that it lacks. Returns false, with a normal along z, if the atom has
 * none. */
MD_INLINE bool md_interlayer_normal_of(const md_real v[MD_NORMAL_NEIGHBORS][3], int count,
                                       md_interlayer_normal *normal) {
    md_real side[2][3], product[3];
    MD_UNROLL
    for (int k = 0; k < 6; k++)
        side[k / 3][k % 3] = v[k / 3][k % 3] - v[2][k % 3];
    md_interlayer_cross(side[0], side[1], product);
    md_real length2 = md_real_dot(product, product);
    bool spanned = (count >= 2) & (count <= MD_NORMAL_NEIGHBORS) &
                   (length2 >= MD_REAL(MD_SHORTEST_NORMAL * MD_SHORTEST_NORMAL));
    normal->inverse_length = spanned ? md_rsqrt(spanned ? length2 : 1) : 0;
    md_real_scale(normal->inverse_length, product, normal->n);
    normal->n[2] = spanned ? normal->n[2] : 1;
    return spanned | (count < 2);
}

/* Sets gradient[k] = dU_i/dv_k from the sum dU_i/dn_i. For each k under the count of neighbours,
 * atom i gets the force gradient[k], and that neighbour gets what md_values_add_gradient makes of
 * the offset v[k] and gradient[k]. */
MD_INLINE void md_interlayer_normal_gradients(const md_real v[MD_NORMAL_NEIGHBORS][3],
                                              const md_interlayer_normal *normal,
                                              const md_real by_normal[3],
                                              md_real gradient[MD_NORMAL_NEIGHBORS][3]) {
    md_real along = md_real_dot(by_normal, normal->n), by_product[3];
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        by_product[c] = md_fma(-along, normal->n[c], by_normal[c]) * normal->inverse_length;
    MD_UNROLL
    for (int k = 0; k < MD_NORMAL_NEIGHBORS; k++) {
        md_real opposite[3];
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            opposite[c] = v[(k + 1) % 3][c] - v[(k + 2) % 3][c];
        md_interlayer_cross(opposite, by_product, gradient[k]);
    }
}

/* ---- The taper ---- */

/* With x = r / cutoff and u = 1 - x, the taper is u^4 (1 + 4 x + 10 x^2 + 20 x^3). In this form it
 * loses no digits toward the cutoff, and from there on it is exactly 0. */
typedef struct {
    md_real x, u, u3;
} md_taper;

MD_INLINE md_taper md_taper_at(const md_interlayer_common *common, md_real r) {
    md_real x = r * common->inverse_cutoff, u = md_saturate(1 - x);
    md_taper taper = {x, u, u * u * u};
    return taper;
}

MD_INLINE md_real md_taper_value(md_taper t) {
    return t.u3 * t.u * md_fma(md_fma(md_fma(20, t.x, 10), t.x, 4), t.x, 1);
}

/* Returns r dTap/dr. */
MD_INLINE md_real md_taper_slope(md_taper t) {
    md_real x2 = t.x * t.x;
    return -140 * t.u3 * (x2 * x2);
}

/* ---- Far pairs ---- */

/* Returns (1 + t)^(-1/3), for t up to MD_LARGEST_SHIELDING. */
MD_INLINE md_real md_interlayer_shielding(md_real t) {
    double coefficient[MD_SHIELDING_TERMS] = {1}; /* folded by the compiler */
    MD_UNROLL
    for (int k = 1; k < MD_SHIELDING_TERMS; k++)
        coefficient[k] = coefficient[k - 1] * (2.0 / 3 - k) / k;
    md_real sum = MD_REAL(coefficient[MD_SHIELDING_TERMS - 1]);
    MD_UNROLL
    for (int k = MD_SHIELDING_TERMS - 2; k >= 0; k--)
        sum = md_fma(sum, t, MD_REAL(coefficient[k]));
    return sum;
}

/* Adds the pair to sums of distant_sums.h, if it is `listed` and far. Its atoms must be in
 * different layers to be listed. md_fixed_vector gave r2, and md_rsqrt gave inverse_r. */
MD_INLINE void md_interlayer_add_far(const md_interlayer_common *common,
                                     const md_interlayer_far_row *row, unsigned form, bool listed,
                                     const md_real d[3], md_real r2, md_real inverse_r,
                                     md_real_bits sum[MD_DISTANT_SUMS]) {
    md_taper t = md_taper_at(common, r2 * inverse_r);
    md_real inverse_r2 = inverse_r * inverse_r, inverse_r4 = inverse_r2 * inverse_r2;
    md_real energy, pull;
    if (form & MD_INTERLAYER_COULOMB) {
        md_real inverse_r3 = inverse_r2 * inverse_r, taper = md_taper_value(t);
        md_real attraction = row->dispersion * inverse_r3 * inverse_r3;
        md_real shielded = md_interlayer_shielding(row->shielding * inverse_r3);
        md_real coulomb = row->charges * inverse_r * shielded, plain = coulomb - attraction;
        md_real slope = md_fma(-coulomb * shielded, shielded * shielded, 6 * attraction);
        energy = taper * plain;
        pull = md_fma(taper, slope, md_taper_slope(t) * plain) * inverse_r2;
    } else { /* 6 Tap - r dTap/dr is u^3 times this quartic */
        md_real quartic = md_fma(md_fma(md_fma(md_fma(20, t.x, 60), t.x, 36), t.x, 18), t.x, 6);
        md_real scaled = row->dispersion * inverse_r4;
        energy = -md_taper_value(t) * (scaled * inverse_r2);
        pull = (scaled * inverse_r4) * (t.u3 * quartic);
    }
    md_distant_add(listed, r2 < common->near2, energy, pull, d, sum);
}

/* ---- Near pairs ---- */

/* What a near pair gives to atom i. */
enum {
    MD_NEAR_BY_NORMAL = 0,                    /* dU_i/dn_i */
    MD_NEAR_ADDED = 3,                        /* the values of MD_ADDED_* start here */
    MD_NEAR_FORCE_VALUES = MD_NEAR_ADDED + 3, /* a step that needs only forces takes so many */
    MD_NEAR_VALUES = MD_NEAR_ADDED + MD_ADDED_VALUES
};

/* The exponential repulsion of one order of a pair, and its radial part with the derivative. */
typedef struct {
    md_real repulsion, energy, slope;
} md_interlayer_radial;

/* An exponent is capped where the force is far beyond what any step survives. */
MD_INLINE md_real md_interlayer_decay(md_real at_zero, md_real decay, md_real r) {
    return md_exp2(md_min(md_fma(-decay, r, at_zero), 60));
}

MD_INLINE md_interlayer_radial md_interlayer_radial_of(const md_interlayer_near_row *row,
                                                       unsigned form, md_real r,
                                                       md_real inverse_r) {
    md_real repulsion = md_interlayer_decay(row->log_repulsion, row->decay, r);
    md_real inverse_r3 = inverse_r * inverse_r * inverse_r;
    md_real attraction = row->dispersion * inverse_r3 * inverse_r3, rate = 6 * inverse_r;
    if (form & MD_INTERLAYER_DAMPED) {
        md_real odds = md_interlayer_decay(row->log_damping, row->damping_decay, r);
        md_real damping = md_inverse(1 + odds);
        attraction *= damping;
        rate = md_fma(MD_REAL(-M_LN2) * row->damping_decay, odds * damping, rate);
    }
    md_real core = row->radial * repulsion;
    md_interlayer_radial radial = {repulsion, core - attraction,
                                   md_fma(MD_REAL(-M_LN2) * row->decay, core, rate * attraction)};
    return radial;
}

/* The energy that one atom owns of a pair, and what its derivatives are made of. Its gradient with
 * respect to d is pull d - tilt n, and with respect to the atom's normal n it is -tilt d. */
typedef struct {
    md_real energy, pull, tilt;
} md_interlayer_share;

/* `mean` has the atom's own repulsion, and the mean of both radial parts. `taper_pull` is
 * (dTap/dr) / r, and `height` is n . d. */
MD_INLINE md_interlayer_share md_interlayer_share_of(const md_interlayer_near_row *row,
                                                     unsigned form, md_interlayer_radial mean,
                                                     md_real taper, md_real taper_pull, md_real r2,
                                                     md_real inverse_r, md_real height) {
    const md_real *p = row->transverse;
    md_real y = md_fma(-height, height, r2) * row->inverse_delta2;
    md_real overlap = mean.repulsion * md_exp2(MD_REAL(-M_LOG2E) * y);
    md_real transverse = overlap * p[0], by_y = -transverse;
    if (form & MD_INTERLAYER_POLYNOMIAL) {
        transverse = overlap * md_fma(md_fma(p[2], y, p[1]), y, p[0]);
        by_y = md_fma(overlap, md_fma(2 * p[2], y, p[1]), -transverse);
    }
    md_real energy = mean.energy + transverse, sideways = 2 * row->inverse_delta2 * taper * by_y;
    md_real slope = md_fma(MD_REAL(-M_LN2) * row->decay, transverse, mean.slope);
    md_interlayer_share share = {
        taper * energy, md_fma(taper * inverse_r, slope, md_fma(taper_pull, energy, sideways)),
        sideways * height};
    return share;
}

/* Sets the values, which are zeros unless the pair is `listed` and near. `ij` is the row of i's
 * species and j's. The reversed row `ji` is read only with MD_INTERLAYER_TWO_ROWS. The normals of
 * both atoms must be unit vectors or zeros. */
MD_INLINE void md_interlayer_near(const md_interlayer_common *common,
                                  const md_interlayer_near_row *ij,
                                  const md_interlayer_near_row *ji, unsigned form, bool listed,
                                  const md_real d[3], md_real r2, const md_real n_i[3],
                                  const md_real n_j[3], md_real value[MD_NEAR_VALUES]) {
    bool counts = listed & (r2 < common->near2);
    r2 = md_max(r2, MD_REAL(1e-4)); /* a list may hold the atom itself */
    md_real inverse_r = md_rsqrt(r2), r = r2 * inverse_r;
    md_taper t = md_taper_at(common, r);
    t.u3 = counts ? t.u3 : 0;
    md_real taper = md_taper_value(t), taper_pull = md_taper_slope(t) * (inverse_r * inverse_r);

    md_interlayer_radial mean = md_interlayer_radial_of(ij, form, r, inverse_r), reversed = mean;
    if (form & MD_INTERLAYER_TWO_ROWS) {
        reversed = md_interlayer_radial_of(ji, form, r, inverse_r);
        mean.energy = (mean.energy + reversed.energy) / 2;
        mean.slope = (mean.slope + reversed.slope) / 2;
    }
    if (form & MD_INTERLAYER_COULOMB) {
        md_real root = md_exp2(MD_REAL(-1.0 / 3) * md_log2(md_fma(r2, r, ij->shielding)));
        md_real coulomb = ij->charges * root;
        mean.energy += coulomb;
        mean.slope = md_fma(-coulomb * root, root * root * r2, mean.slope);
    }
    md_interlayer_share own = md_interlayer_share_of(ij, form, mean, taper, taper_pull, r2,
                                                     inverse_r, md_real_dot(n_i, d));
    mean.repulsion = reversed.repulsion;
    md_interlayer_share other =
        md_interlayer_share_of(form & MD_INTERLAYER_TWO_ROWS ? ji : ij, form, mean, taper,
                               taper_pull, r2, inverse_r, md_real_dot(n_j, d));

    md_real *added = value + MD_NEAR_ADDED;
    added[MD_ADDED_ENERGY] = own.energy;
    MD_UNROLL
    for (int b = 0; b < 3; b++) {
        md_real from_other = md_fma(other.pull, d[b], -other.tilt * n_j[b]);
        added[MD_ADDED_FORCE + b] = md_fma(own.pull, d[b], -own.tilt * n_i[b]) + from_other;
        value[MD_NEAR_BY_NORMAL + b] = -own.tilt * d[b];
        MD_UNROLL
        for (int a = 0; a < 3; a++)
            added[MD_ADDED_VIRIAL + 3 * a + b] = -d[a] * from_other;
    }
}

#endif
