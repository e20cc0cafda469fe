/* The interlayer force as the cpu and cuda backends evaluate it, in md_real and with no pointers.
 *
 * All but its attraction and its Coulomb term decay exponentially. Pairs from the table's `near`
 * distance on are therefore far pairs, for which the rest is left out. */
#ifndef MD_FORCES_INTERLAYER_TABLE_H
#define MD_FORCES_INTERLAYER_TABLE_H

#include "base/real.h"
#include "forces/interlayer.h"

/* A form is a set of these bits, which say what the formulas must compute. A bit that the table
 * does not need costs only time, so a backend may compile a few forms and choose one that has all
 * of the table's bits. */
enum {
    MD_INTERLAYER_DAMPED = 1,     /* as ILP's attraction is */
    MD_INTERLAYER_POLYNOMIAL = 2, /* in the transverse part, as Kolmogorov-Crespi has */
    MD_INTERLAYER_COULOMB = 4,
    MD_INTERLAYER_TWO_ROWS = 8, /* the two orders of some pair have different constants */
    MD_INTERLAYER_ANY_FORM = 15
};

/* For a far pair: both of its orders together, in the table's units. */
typedef struct {
    md_real dispersion, charges, shielding;
} md_interlayer_far_row;

/* For a near pair: an md_interlayer_shape. Its exponentials are in base 2. */
typedef struct {
    md_real log_repulsion, decay, radial, transverse[3], inverse_delta2;
    md_real dispersion, log_damping, damping_decay;
    md_real charges, shielding;
} md_interlayer_near_row;

typedef struct {
    unsigned form;
    md_real inverse_cutoff;
    md_real near, near2;
    md_real units; /* of the sums over far pairs, in one eV: see distant_sums.h */
} md_interlayer_common;

/* The arrays are [species][other species]. A species that the force ignores has rows of zeros. */
typedef struct {
    md_interlayer_common common;
    md_real normal_cutoff2[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];
    md_interlayer_far_row far[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];
    md_interlayer_near_row near[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS];
} md_interlayer_table;

/* A far pair's Coulomb term is a series of so many terms in shielding / r^3, which is at most this.
 */
enum { MD_SHIELDING_TERMS = MD_DOUBLE ? 7 : 4 };
#define MD_LARGEST_SHIELDING 0.01

/* ---- Filling the table, on the host ---- */

/* In eV/angstrom: the most that one order of a far pair leaves out. */
#define MD_INTERLAYER_DROPPED_FORCE (MD_DOUBLE ? 1e-11 : 1e-6)

#define MD_INTERLAYER_SCAN 0.05 /* angstrom: the step of the searches along r */

static inline double md_interlayer_taper_at(double r, double cutoff, double *slope) {
    double x = r / cutoff, cube = pow(1 - x, 3);
    *slope = -140 * x * x * x * cube / cutoff;
    return cube * (1 - x) * (1 + x * (4 + x * (10 + x * 20)));
}

static inline bool md_interlayer_is_far(const md_interlayer_shape *s, double r, double cutoff) {
    const double *p = s->transverse; /* y exp(-y) is under 0.37, and y^2 exp(-y) under 0.55 */
    double repulsion = exp(s->log_repulsion - s->decay * r) *
                       (fabs(s->radial) + fabs(p[0]) + 0.37 * fabs(p[1]) + 0.55 * fabs(p[2]));
    double damped = fabs(s->dispersion) / pow(r, 6) * exp(s->log_damping - s->damping_decay * r);
    double slope, taper = md_interlayer_taper_at(r, cutoff, &slope);
    double force =
        taper * (repulsion * (s->decay + 1 / s->delta) + damped * (s->damping_decay + 6 / r)) -
        slope * (repulsion + damped);
    return force < MD_INTERLAYER_DROPPED_FORCE &&
           (s->charges == 0 || s->shielding < MD_LARGEST_SHIELDING * r * r * r);
}

static inline double md_interlayer_near_distance(const md_interlayer_shape *s, double cutoff) {
    double near = cutoff;
    while (near > MD_MAX_NORMAL_CUTOFF &&
           md_interlayer_is_far(s, near - MD_INTERLAYER_SCAN, cutoff))
        near -= MD_INTERLAYER_SCAN;
    return near;
}

/* In eV, a bound on a far pair's energy, force and virial, for both orders. It is raised if their
 * sum in matter that is denser than diamond could otherwise overflow. */
static inline double md_interlayer_far_bound(const md_interlayer_shape *s, double near,
                                             double cutoff) {
    const double density = 0.2, room = 1 << (8 * sizeof(md_real) - MD_MANTISSA_BITS);
    double largest = 0, total = 0;
    for (int k = 0; near + k * MD_INTERLAYER_SCAN < cutoff; k++) {
        double r = near + k * MD_INTERLAYER_SCAN, slope,
               taper = md_interlayer_taper_at(r, cutoff, &slope);
        double dispersion = 2 * fabs(s->dispersion) / pow(r, 6), coulomb = 2 * fabs(s->charges) / r;
        double virial = taper * (6 * dispersion + coulomb) - r * slope * (dispersion + coulomb);
        largest = fmax(largest, virial);
        total += virial * density * 4 * M_PI * r * r * MD_INTERLAYER_SCAN;
    }
    return 1.01 * fmax(largest, total / room);
}

static inline md_interlayer_shape md_interlayer_shape_of(const md_interlayer *interlayer, int a,
                                                         int b) {
    return interlayer->force->shape(&interlayer->entry[a][b]);
}

static inline unsigned md_interlayer_form_of(const md_interlayer_shape *s,
                                             const md_interlayer_shape *reversed) {
    bool same = s->log_repulsion == reversed->log_repulsion && s->decay == reversed->decay &&
                s->delta == reversed->delta && s->log_damping == reversed->log_damping &&
                s->damping_decay == reversed->damping_decay;
    for (int k = 0; k < 3; k++)
        same &= s->transverse[k] == reversed->transverse[k];
    return (isfinite(s->log_damping) ? MD_INTERLAYER_DAMPED : 0) |
           (s->transverse[1] != 0 || s->transverse[2] != 0 ? MD_INTERLAYER_POLYNOMIAL : 0) |
           (s->charges != 0 ? MD_INTERLAYER_COULOMB : 0) | (same ? 0 : MD_INTERLAYER_TWO_ROWS);
}

/* Two orders with the same exponentials share their radial parts evenly, so one row serves both. */
static inline void md_interlayer_rows_fill(md_interlayer_table *table,
                                           const md_interlayer *interlayer, int a, int b) {
    md_interlayer_shape s = md_interlayer_shape_of(interlayer, a, b),
                        reversed = md_interlayer_shape_of(interlayer, b, a);
    unsigned form = md_interlayer_form_of(&s, &reversed);
    table->common.form |= form;
    table->normal_cutoff2[a][b] = MD_REAL(pow(interlayer->entry[a][b].normal_cutoff, 2));

    md_interlayer_far_row *far = &table->far[a][b];
    far->dispersion = MD_REAL((s.dispersion + reversed.dispersion) * table->common.units);
    far->charges = MD_REAL(2 * s.charges * table->common.units);
    far->shielding = MD_REAL(s.shielding);

    bool shared = !(form & MD_INTERLAYER_TWO_ROWS);
    md_interlayer_near_row *row = &table->near[a][b];
    row->log_repulsion = MD_REAL(s.log_repulsion * M_LOG2E);
    row->decay = MD_REAL(s.decay * M_LOG2E);
    row->radial = MD_REAL(shared ? (s.radial + reversed.radial) / 2 : s.radial);
    for (int k = 0; k < 3; k++)
        row->transverse[k] = MD_REAL(s.transverse[k]);
    row->inverse_delta2 = MD_REAL(1 / (s.delta * s.delta));
    row->dispersion = MD_REAL(shared ? (s.dispersion + reversed.dispersion) / 2 : s.dispersion);
    row->log_damping = MD_REAL(fmax(s.log_damping * M_LOG2E, -100));
    row->damping_decay = MD_REAL(s.damping_decay * M_LOG2E);
    row->charges = MD_REAL(s.charges);
    row->shielding = MD_REAL(s.shielding);
}

static inline void md_interlayer_table_fill(md_interlayer_table *table,
                                            const md_interlayer *interlayer) {
    int pair[MD_MAX_ELEMENTS * MD_MAX_ELEMENTS][2], pairs = 0;
    for (int a = 0; a < MD_MAX_ELEMENTS; a++)
        for (int b = 0; b < MD_MAX_ELEMENTS; b++)
            if (md_interlayer_sees(interlayer, a) && md_interlayer_sees(interlayer, b)) {
                pair[pairs][0] = a;
                pair[pairs++][1] = b;
            }
    double cutoff = interlayer->cutoff, near = 0, largest = 1e-6;
    for (int p = 0; p < pairs; p++) {
        md_interlayer_shape s = md_interlayer_shape_of(interlayer, pair[p][0], pair[p][1]);
        near = fmax(near, md_interlayer_near_distance(&s, cutoff));
    }
    for (int p = 0; p < pairs; p++) {
        md_interlayer_shape s = md_interlayer_shape_of(interlayer, pair[p][0], pair[p][1]);
        largest = fmax(largest, md_interlayer_far_bound(&s, near, cutoff));
    }
    memset(table, 0, sizeof *table);
    table->common.inverse_cutoff = MD_REAL(1 / cutoff);
    table->common.near = MD_REAL(near);
    table->common.near2 = MD_REAL(near * near);
    table->common.units = MD_REAL(ldexp(1, MD_MANTISSA_BITS - 2 - ilogb(largest)));
    for (int p = 0; p < pairs; p++)
        md_interlayer_rows_fill(table, interlayer, pair[p][0], pair[p][1]);
}

#endif
