/* The switches and splines of REBO, on the cpu and cuda backends. Each function returns a value,
 * and sets its slopes. */
#ifndef MD_FORCES_REBO_SPLINES_H
#define MD_FORCES_REBO_SPLINES_H

#include "base/fixed_point.h"
#include "forces/rebo/parameters.h"

/* A switch is 1 up to `start`, and 0 from `end` on. */
typedef struct {
    md_real start, end, inverse_width;
} md_switch;

/* (1 + cos(pi t)) / 2, as a square that keeps its relative accuracy near the end. It is below 1
 * wherever it has a slope. */
MD_INLINE md_real md_switch_cosine(const md_switch *s, md_real x, md_real *slope) {
    *slope = 0;
    if (x <= s->start || x >= s->end)
        return x <= s->start ? 1 : 0;
    md_real sine, cosine;
    md_sincospi((s->end - x) * s->inverse_width / 2, &sine, &cosine);
    *slope = MD_REAL(-M_PI) * s->inverse_width * sine * cosine;
    return md_min(sine * sine, md_real_of(md_bits_of(1) - 1));
}

/* Clamps x to the range from 0 to 1. A CPU compares the bits as integers, which vectorises to two
 * instructions. */
MD_INLINE md_real md_switch_clamp(md_real x) {
#ifdef __CUDA_ARCH__
    return md_saturate(x);
#else
    md_signed_fixed bits = (md_signed_fixed)md_bits_of(x), one = (md_signed_fixed)md_bits_of(1);
    bits = bits < 0 ? 0 : bits;
    return md_real_of((md_real_bits)(bits < one ? bits : one));
#endif
}

/* 1 - t^2 (3 - 2 t). The switch must have a width. */
MD_INLINE md_real md_switch_cubic(const md_switch *s, md_real x, md_real *slope) {
    md_real t = md_switch_clamp((x - s->start) * s->inverse_width), t2 = t * t;
    *slope = (t2 - t) * (6 * s->inverse_width);
    return md_fma(t2, md_fma(t, 2, -3), 1);
}

/* ---- The angular functions ---- */

/* In powers of c - middle. Powers of c itself would cancel badly in fp32. */
typedef struct {
    md_real middle, a[MD_REBO_QUINTIC];
} md_quintic;

typedef struct {
    md_real start[MD_REBO_MOST_PIECES]; /* above 1 for a piece that is not used */
    md_quintic piece[MD_REBO_MOST_PIECES];
} md_quintic_spline;

MD_INLINE md_real md_quintic_value(const md_quintic *quintic, md_real c, md_real *slope) {
    md_real x = c - quintic->middle, value = quintic->a[MD_REBO_QUINTIC - 1];
    *slope = value;
    MD_UNROLL
    for (int k = MD_REBO_QUINTIC - 2; k >= 0; k--) {
        value = md_fma(value, x, quintic->a[k]);
        *slope = k > 0 ? md_fma(*slope, x, value) : *slope;
    }
    return value;
}

MD_INLINE md_real md_quintic_spline_value(const md_quintic_spline *g, md_real c, md_real *slope) {
    int piece = 0;
    MD_UNROLL
    for (int p = 1; p < MD_REBO_MOST_PIECES; p++)
        piece += c >= g->start[p];
    return md_quintic_value(&g->piece[piece], c, slope);
}

/* The same with no indexing, so that it vectorises. */
MD_INLINE md_real md_quintic_spline_select(const md_quintic_spline *g, md_real c, md_real *slope) {
    md_quintic chosen = g->piece[0];
    MD_UNROLL
    for (int p = 1; p < MD_REBO_MOST_PIECES; p++) {
        const md_quintic piece = g->piece[p];
        bool above = c >= g->start[p];
        chosen.middle = above ? piece.middle : chosen.middle;
        MD_UNROLL
        for (int k = 0; k < MD_REBO_QUINTIC; k++)
            chosen.a[k] = above ? piece.a[k] : chosen.a[k];
    }
    return md_quintic_value(&chosen, c, slope);
}

/* ---- P, pi and T: cubic Hermite pieces between whole numbers ---- */

/* The weights of a knot's value and of its slope. */
typedef struct {
    md_real value, slope;
} md_knot_weight;

typedef struct {
    int cell;
    md_knot_weight weight[2], derivative[2]; /* of the cell's lower and upper knot */
} md_hermite;

/* Clamps x to the knots. The outermost knots have no slope, so a clamped x gives no force. */
MD_INLINE md_hermite md_hermite_at(md_real x, int knots) {
    x = md_min(md_max(x, 0), MD_REAL(knots - 1));
    int cell = (int)md_min(x, MD_REAL(knots - 2));
    md_real t = x - MD_REAL(cell), s = 1 - t, rise = t * t * (3 - 2 * t);
    md_hermite hermite = {cell,
                          {{1 - rise, t * s * s}, {rise, -t * t * s}},
                          {{-6 * t * s, s * (1 - 3 * t)}, {6 * t * s, t * (3 * t - 2)}}};
    return hermite;
}

/* Returns the knot that x is clamped to or lies on, as it does while all weights are 1, or -1. */
MD_INLINE int md_knot_at(md_real x, int knots) {
    x = md_min(md_max(x, 0), MD_REAL(knots - 1));
    return MD_REAL((int)x) == x ? (int)x : -1;
}

typedef md_real md_bicubic[MD_REBO_COORDINATIONS][MD_REBO_COORDINATIONS];

MD_INLINE md_real md_bicubic_value(const md_bicubic knots, const md_real x[2], md_real slope[2]) {
    const int at[2] = {md_knot_at(x[0], MD_REBO_COORDINATIONS),
                       md_knot_at(x[1], MD_REBO_COORDINATIONS)};
    md_real value = slope[0] = slope[1] = 0;
    if ((at[0] | at[1]) >= 0)
        return knots[at[0]][at[1]];
    md_hermite a = md_hermite_at(x[0], MD_REBO_COORDINATIONS),
               b = md_hermite_at(x[1], MD_REBO_COORDINATIONS);
    MD_UNROLL
    for (int corner = 0; corner < 4; corner++) {
        int i = corner >> 1, j = corner & 1;
        md_real knot = knots[a.cell + i][b.cell + j];
        value = md_fma(knot, a.weight[i].value * b.weight[j].value, value);
        slope[0] = md_fma(knot, a.derivative[i].value * b.weight[j].value, slope[0]);
        slope[1] = md_fma(knot, a.weight[i].value * b.derivative[j].value, slope[1]);
    }
    return value;
}

typedef struct __attribute__((aligned(16))) {
    md_real value, slope[3];
} md_knot;

typedef md_knot md_tricubic[MD_REBO_COORDINATIONS][MD_REBO_COORDINATIONS][MD_REBO_CONJUGATIONS];

MD_INLINE md_real md_knot_add(md_real sum, md_knot knot, md_knot_weight a, md_knot_weight b,
                              md_knot_weight c) {
    md_real along_a = md_fma(knot.slope[0], a.slope, knot.value * a.value);
    md_real along_b = md_fma(knot.slope[1] * a.value, b.slope, along_a * b.value);
    return md_fma(knot.slope[2] * a.value * b.value, c.slope, md_fma(along_b, c.value, sum));
}

MD_INLINE md_real md_tricubic_value(const md_tricubic knots, const md_real x[3], md_real slope[3]) {
    const int at[3] = {md_knot_at(x[0], MD_REBO_COORDINATIONS),
                       md_knot_at(x[1], MD_REBO_COORDINATIONS),
                       md_knot_at(x[2], MD_REBO_CONJUGATIONS)};
    if ((at[0] | at[1] | at[2]) >= 0) {
        md_knot knot = knots[at[0]][at[1]][at[2]];
        MD_UNROLL
        for (int k = 0; k < 3; k++)
            slope[k] = knot.slope[k];
        return knot.value;
    }
    md_hermite a = md_hermite_at(x[0], MD_REBO_COORDINATIONS),
               b = md_hermite_at(x[1], MD_REBO_COORDINATIONS),
               c = md_hermite_at(x[2], MD_REBO_CONJUGATIONS);
    md_real value = slope[0] = slope[1] = slope[2] = 0;
    MD_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        int i = corner >> 2, j = corner >> 1 & 1, k = corner & 1;
        md_knot knot = knots[a.cell + i][b.cell + j][c.cell + k];
        value = md_knot_add(value, knot, a.weight[i], b.weight[j], c.weight[k]);
        slope[0] = md_knot_add(slope[0], knot, a.derivative[i], b.weight[j], c.weight[k]);
        slope[1] = md_knot_add(slope[1], knot, a.weight[i], b.derivative[j], c.weight[k]);
        slope[2] = md_knot_add(slope[2], knot, a.weight[i], b.weight[j], c.derivative[k]);
    }
    return value;
}

#endif
