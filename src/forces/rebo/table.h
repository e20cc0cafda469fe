/* The coefficients of REBO2 and AIREBO in md_real, arranged for the cpu and cuda backends. */
#ifndef MD_FORCES_REBO_TABLE_H
#define MD_FORCES_REBO_TABLE_H

#include "forces/rebo/splines.h"

/* VR and VA. Each exponential is amplitude 2^(rate (r - MD_REBO_ORIGIN)), whose small exponent
 * keeps fp32 accurate. The first is VR's. */
#define MD_REBO_ORIGIN 1.375

typedef struct {
    md_real Q, amplitude[4], rate[4];
} md_rebo_radial;

/* A bond has its full weight below sqrt(full2), and ends at sqrt(cutoff2). */
typedef struct {
    md_real full2, cutoff2;
} md_rebo_bond_range;

/* The long-range energy is depth (y^2 - 2 y), times `fade`. In AIREBO y is (minimum / r)^6, and in
 * AIREBO-M it is exp(alpha (minimum - r)). A close pair, within sqrt(close2), also needs b*. */
typedef struct {
    md_real depth, minimum, alpha, close2;
    md_switch fade;
} md_airebo_radial;

/* All that the common paths need. It is small enough to be an argument of a kernel. */
typedef struct {
    int element[MD_MAX_ELEMENTS]; /* by species */
    md_rebo_bond_range range[MD_REBO_PAIRS];

    /* For a bond among three-coordinated carbon atoms. */
    bool sheet_path; /* false if an edited file puts such atoms inside a switch on coordination */
    md_rebo_radial radial;
    md_quintic_spline g;
    md_real P, pi, T, epsT;

    bool long_range, morse;
    md_airebo_radial distant[MD_REBO_PAIRS];
    md_real distant_units; /* in one eV: see airebo/long_range.h */
    md_real near2;         /* no pair further apart is close, or is joined by three bonds */
} md_rebo_common;

typedef struct {
    md_switch weight, dihedral_weight, close, bond_order;
    md_rebo_radial radial;
    md_real rho, epsT;
} md_rebo_pair_coefficients;

typedef struct {
    md_rebo_common common;
    md_rebo_pair_coefficients pair[MD_REBO_PAIRS];
    md_switch conjugation, angular_blend;
    md_quintic_spline gC1, gC2, gH;
    md_bicubic P[2];
    md_tricubic pi[MD_REBO_PAIRS], T;
} md_rebo_table;

/* ---- Filling the table, on the host ---- */

static inline md_switch md_switch_between(double start, double end) {
    md_switch s = {MD_REAL(start), MD_REAL(end), MD_REAL(1 / fmax(end - start, 1e-12))};
    return s;
}

static inline void md_quintic_spline_fill(md_quintic_spline *to, const md_rebo_angular *from) {
    for (int p = 0; p < MD_REBO_MOST_PIECES; p++)
        to->start[p] = MD_REAL(p < from->pieces ? from->boundary[p] : 2);
    for (int p = 0; p < from->pieces; p++) {
        double a[MD_REBO_QUINTIC];
        memcpy(a, from->a[p], sizeof a);
        md_real middle = to->piece[p].middle =
            MD_REAL((from->boundary[p] + from->boundary[p + 1]) / 2);
        for (int k = 0; k < MD_REBO_QUINTIC; k++) { /* a Taylor shift, by Horner's rule */
            for (int m = MD_REBO_QUINTIC - 2; m >= k; m--)
                a[m] += middle * a[m + 1];
            to->piece[p].a[k] = MD_REAL(a[k]);
        }
    }
}

static inline void md_tricubic_fill(md_tricubic to, const md_rebo_knots from) {
    for (int i = 0; i < MD_REBO_COORDINATIONS; i++)
        for (int j = 0; j < MD_REBO_COORDINATIONS; j++)
            for (int k = 0; k < MD_REBO_CONJUGATIONS; k++) {
                to[i][j][k].value = MD_REAL(from[i][j][k].value);
                for (int c = 0; c < 3; c++)
                    to[i][j][k].slope[c] = MD_REAL(from[i][j][k].slope[c]);
            }
}

static inline void md_rebo_pair_fill(md_rebo_pair_coefficients *to, const md_rebo_pair *from,
                                     bool torsion) {
    to->weight = md_switch_between(from->rcmin, from->rcmax);
    to->dihedral_weight = md_switch_between(from->rcmin, from->rcmaxp);
    to->close = md_switch_between(from->rLJmin, from->rLJmax);
    to->bond_order = md_switch_between(from->bmin, from->bmax);
    to->rho = MD_REAL(from->rho);
    to->epsT = MD_REAL(torsion ? from->epsT : 0);
    to->radial.Q = MD_REAL(from->Q);
    for (int k = 0; k < 4; k++) {
        double amplitude = k ? from->B[k - 1] : from->A,
               decay = k ? from->beta[k - 1] : from->alpha;
        to->radial.amplitude[k] = MD_REAL(amplitude * exp(-decay * MD_REBO_ORIGIN));
        to->radial.rate[k] = MD_REAL(-decay * M_LOG2E);
    }
}

/* Returns a bound on a distant pair's energy, force and virial. */
static inline double md_airebo_radial_fill(md_airebo_radial *to, const md_rebo_pair *from,
                                           bool morse) {
    double cutoff = MD_AIREBO_CUTOFF * from->sigma, close = fmin(from->rLJmax, cutoff);
    double minimum = morse ? from->reqM : pow(2, 1.0 / 6) * from->sigma;
    to->depth = MD_REAL(morse ? from->epsM : from->epsilon);
    to->minimum = MD_REAL(minimum);
    to->alpha = MD_REAL(from->alphaM);
    to->close2 = MD_REAL(close * close);
    to->fade = md_switch_between(MD_AIREBO_FADE_START * from->sigma, cutoff);

    double y = fmax(1, morse ? exp(from->alphaM * (minimum - close)) : pow(minimum / close, 6));
    double steepest = morse ? from->alphaM : 6 / close;
    return fabs(to->depth) * y * y * (1 + 2 * steepest + 2 * to->fade.inverse_width) *
           fmax(1, cutoff);
}

static inline void md_rebo_common_fill(md_rebo_table *table, const md_rebo *rebo) {
    md_rebo_common *common = &table->common;
    memcpy(common->element, rebo->element, sizeof common->element);
    common->sheet_path = rebo->Nmin >= 2 && rebo->NCmin >= 2;
    common->radial = table->pair[0].radial;
    common->g = table->gC1;
    common->P = table->P[MD_REBO_CARBON][2][0];
    common->pi = table->pi[0][2][2][9].value;
    common->T = table->T[2][2][9].value;
    common->epsT = table->pair[0].epsT;
    common->long_range = rebo->variant != MD_REBO2;
    common->morse = rebo->variant == MD_AIREBO_M;

    double largest = 1e-6, near = 0;
    for (int p = 0; p < MD_REBO_PAIRS; p++) {
        const md_rebo_pair *pair = &rebo->pair[p];
        common->range[p].full2 = MD_REAL(pair->rcmin * pair->rcmin);
        common->range[p].cutoff2 = MD_REAL(pair->rcmax * pair->rcmax);
        near = fmax(near, fmax(3 * pair->rcmax, pair->rLJmax) + 1e-3);
        if (common->long_range)
            largest =
                fmax(largest, md_airebo_radial_fill(&common->distant[p], pair, common->morse));
    }
    common->near2 = MD_REAL(near * near);
    common->distant_units = MD_REAL(ldexp(1, MD_MANTISSA_BITS - 2 - ilogb(largest)));
}

static inline void md_rebo_table_fill(md_rebo_table *table, const md_rebo *rebo) {
    memset(table, 0, sizeof *table);
    for (int p = 0; p < MD_REBO_PAIRS; p++) {
        md_rebo_pair_fill(&table->pair[p], &rebo->pair[p], rebo->variant != MD_REBO2);
        md_tricubic_fill(table->pi[p], rebo->pi[p]);
    }
    md_tricubic_fill(table->T, rebo->T);
    for (int e = 0; e < 2; e++)
        for (int i = 0; i < MD_REBO_COORDINATIONS; i++)
            for (int j = 0; j < MD_REBO_COORDINATIONS; j++)
                table->P[e][i][j] = MD_REAL(rebo->P[e][i][j]);
    table->conjugation = md_switch_between(rebo->Nmin, rebo->Nmax);
    table->angular_blend = md_switch_between(rebo->NCmin, rebo->NCmax);
    md_quintic_spline_fill(&table->gC1, &rebo->gC1);
    md_quintic_spline_fill(&table->gC2, &rebo->gC2);
    md_quintic_spline_fill(&table->gH, &rebo->gH);
    md_rebo_common_fill(table, rebo);
}

#endif
