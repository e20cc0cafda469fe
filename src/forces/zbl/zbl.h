/* The screened nuclear repulsion of Ziegler, Biersack and Littmark, The Stopping and Range of Ions
 * in Solids (1985):
 *
 *   V = e^2 Zi Zj phi(r / a) / r,   a = 0.46850 / (Zi^0.23 + Zj^0.23),
 *
 * where phi is a sum of four exponentials. Beyond `inner`, a cubic and a quartic term in r - inner
 * are added, which bring the first two derivatives to zero at `outer`. */
#ifndef MD_FORCES_ZBL_ZBL_H
#define MD_FORCES_ZBL_ZBL_H

#include "forces/force.h"

enum { MD_ZBL_INNER, MD_ZBL_OUTER };

/* The coefficients of the formula. Each exponential has a height in eV angstrom and a rate in
 * powers of 2 per angstrom. */
enum {
    MD_ZBL_CUBIC = MD_ZBL_OUTER + 1,
    MD_ZBL_QUARTIC,
    MD_ZBL_HEIGHT,
    MD_ZBL_RATE = MD_ZBL_HEIGHT + 4
};

/* phi(x) is the sum of weight[k] exp(-decay[k] x). */
extern const double md_zbl_weight[4], md_zbl_decay[4];

double md_zbl_reference(const md_force_term *term, double r, double *derivative);

#endif
