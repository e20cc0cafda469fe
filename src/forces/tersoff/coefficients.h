/* The Tersoff potential's coefficients and functions, arranged for speed and for fp32. The cpu and
 * cuda backends compute an atom's energy from them in two ways: unrolled.h and general.h. */
#ifndef MD_FORCES_TERSOFF_COEFFICIENTS_H
#define MD_FORCES_TERSOFF_COEFFICIENTS_H

#include "base/real.h"
#include "forces/tersoff/parameters.h"

typedef struct __attribute__((aligned(16))) {
    md_real half_A, half_B;
    md_real rate1, rate2; /* -lambda log2(e) */
    md_real beta, n;
    md_real power;       /* -1 / 2n */
    md_real unswitched2; /* the square of md_tersoff_unswitched_length */
} md_pair_coefficients;

typedef struct __attribute__((aligned(16))) {
    md_real gamma, height /* gamma c^2 / d^2 */, d2, h;
} md_angle_coefficients;

typedef struct {
    md_real R, D;
} md_cutoff_coefficients;

typedef struct {
    md_angle_coefficients angle;
    md_cutoff_coefficients cutoff;
    md_real lambda3, m;
} md_triple_coefficients;

typedef struct {
    md_pair_coefficients pair[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];
    md_triple_coefficients triple[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];

    /* No bond has a lambda3, and each one's cutoff function depends on its two ends alone. */
    bool unrolled_takes_any_length;
} md_tersoff_table;

typedef struct {
    md_real value, slope;
} md_value_derivative;

/* An unswitched bond is shorter than the switching region and has no lambda3, whatever the atom's
 * other bonds are. Returns the length up to which a bond i-j is unswitched. */
static inline double md_tersoff_unswitched_length(const md_tersoff *potential, int i, int j) {
    double length = potential->cutoff;
    for (int other = 0; other < potential->elements.count; other++) {
        const md_tersoff_entry *as_j = md_tersoff_at(potential, i, j, other);
        const md_tersoff_entry *as_k = md_tersoff_at(potential, i, other, j);
        length = fmin(length, as_j->lambda3 == 0 ? as_k->R - as_k->D : 0);
    }
    return length;
}

static inline void md_tersoff_table_fill(md_tersoff_table *table, const md_tersoff *potential) {
    int count = potential->elements.count;
    table->unrolled_takes_any_length = true;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) {
            const md_tersoff_entry *p = md_tersoff_at(potential, i, j, j);
            double unswitched = md_tersoff_unswitched_length(potential, i, j);
            bool bonds = md_tersoff_has(potential, i) && md_tersoff_has(potential, j);
            md_pair_coefficients pair = {MD_REAL(p->A / 2),
                                         MD_REAL(p->B / 2),
                                         MD_REAL(-p->lambda1 * M_LOG2E),
                                         MD_REAL(-p->lambda2 * M_LOG2E),
                                         MD_REAL(p->beta),
                                         MD_REAL(p->n),
                                         MD_REAL(-0.5 / p->n),
                                         MD_REAL(unswitched * unswitched)};
            table->pair[i][j] = pair;
            for (int k = 0; k < count; k++) {
                p = md_tersoff_at(potential, i, j, k);
                const md_tersoff_entry *ends = md_tersoff_at(potential, i, k, k);
                table->unrolled_takes_any_length &=
                    (unswitched > 0 || !bonds) && p->R == ends->R && p->D == ends->D;
                double d2 = p->d * p->d;
                md_triple_coefficients triple = {{MD_REAL(p->gamma),
                                                  MD_REAL(p->gamma * p->c * p->c / d2), MD_REAL(d2),
                                                  MD_REAL(p->h)},
                                                 {MD_REAL(p->R), MD_REAL(p->D)},
                                                 MD_REAL(p->lambda3),
                                                 MD_REAL(p->m)};
                table->triple[i][j][k] = triple;
            }
        }
}

/* fC = sin^2(pi (R + D - r) / 4D). The usual 1/2 - 1/2 sin(...) would lose small values in fp32. */
MD_INLINE md_value_derivative md_cutoff(md_cutoff_coefficients coefficients, md_real r) {
    md_real left = (coefficients.R - r) + coefficients.D;
    md_value_derivative cut = {MD_REAL(left > 0), 0};
    if (left > 0 && left < 2 * coefficients.D) {
        md_real rate = MD_REAL(M_PI_4) * md_inverse(coefficients.D);
#ifdef __CUDA_ARCH__
        md_real sine, cosine;
        MD_LIBM(sincospi)(rate * left * MD_REAL(M_1_PI), &sine, &cosine);
#else
        md_real sine = MD_LIBM(sin)(rate * left), cosine = MD_LIBM(cos)(rate * left);
#endif
        cut.value = sine * sine;
        cut.slope = -2 * rate * sine * cosine;
    }
    return cut;
}

/* g = gamma + height t^2 / (d^2 + t^2), with t = cos(theta) - h. The textbook form loses all its
 * digits to cancellation in fp32. */
MD_INLINE md_value_derivative md_angular(md_angle_coefficients angle, md_real cosine) {
    md_real t = cosine - angle.h;
    md_real q = md_inverse(md_fma(t, t, angle.d2));
    md_real common = angle.height * t * q;
    md_value_derivative g = {md_fma(common, t, angle.gamma), common * q * (2 * angle.d2)};
    return g;
}

/* V = (fR + b fA) / 2, and its derivatives. */
typedef struct {
    md_real energy, by_length, by_zeta;
} md_bond_energy_derivatives;

MD_INLINE md_bond_energy_derivatives md_bond_energy(md_pair_coefficients pair, md_real r,
                                                    md_real zeta) {
    /* With y = log2 (beta zeta)^n, log2 b = power * log2(1 + 2^y). Splitting off max(y, 0) keeps
     * every step in range, for n = 23 and for zeta = 0. */
    md_real y = pair.n * md_log2(pair.beta * zeta);
    md_real small = md_exp2(-MD_LIBM(fabs)(y));
    md_real log2_b = pair.power * (md_max(y, 0) + md_log2(1 + small));

    md_real repulsion = pair.half_A * md_exp2(pair.rate1 * r);
    md_real attraction = pair.half_B * md_exp2(md_fma(pair.rate2, r, log2_b));
    md_real share = (y > 0 ? 1 : small) * md_inverse(md_fma(1 + small, zeta, MD_REAL_TINY));
    md_bond_energy_derivatives bond = {
        repulsion - attraction,
        MD_REAL(M_LN2) * md_fma(pair.rate1, repulsion, -pair.rate2 * attraction),
        MD_REAL(0.5) * attraction * share,
    };
    return bond;
}

#endif
