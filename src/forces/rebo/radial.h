/* The repulsion VR(r) and the attraction VA(r) of a bond. */
#ifndef MD_FORCES_REBO_RADIAL_H
#define MD_FORCES_REBO_RADIAL_H

#include "forces/rebo/table.h"

typedef struct {
    md_real repulsion, repulsion_slope, attraction, attraction_slope;
} md_rebo_radial_values;

MD_INLINE md_rebo_radial_values md_rebo_radial_at(const md_rebo_radial *radial, md_real r,
                                                  md_real inverse_r) {
    md_real term[4];
    MD_UNROLL
    for (int k = 0; k < 4; k++)
        term[k] = radial->amplitude[k] * md_exp2(radial->rate[k] * (r - MD_REAL(MD_REBO_ORIGIN)));
    md_real screened = radial->Q * inverse_r * term[0];
    md_rebo_radial_values v;
    v.repulsion = term[0] + screened;
    v.repulsion_slope =
        md_fma(radial->rate[0] * MD_REAL(M_LN2), v.repulsion, -screened * inverse_r);
    v.attraction = term[1] + term[2] + term[3];
    v.attraction_slope = MD_REAL(M_LN2) * md_real_dot(&radial->rate[1], &term[1]);
    return v;
}

#endif
