#include "forces/kc/kc.h"

md_interlayer_energy md_kc_reference(const md_interlayer_entry *entry, double r, double rho2) {
    const double *p = entry->parameter;
    double repulsion = exp(-p[MD_KC_LAMBDA] * (r - p[MD_KC_Z0]));
    double attraction = p[MD_KC_A] * pow(p[MD_KC_Z0] / r, 6);

    double delta2 = p[MD_KC_DELTA] * p[MD_KC_DELTA], y = rho2 / delta2, gaussian = exp(-y);
    double overlap = gaussian * (p[MD_KC_C0] + p[MD_KC_C2] * y + p[MD_KC_C4] * y * y);
    double overlap_by_y = gaussian * (p[MD_KC_C2] + 2 * p[MD_KC_C4] * y) - overlap;

    return (md_interlayer_energy){
        .radial = (p[MD_KC_C] * repulsion - attraction) / 2,
        .radial_by_r = (-p[MD_KC_LAMBDA] * p[MD_KC_C] * repulsion + 6 * attraction / r) / 2,
        .transverse = repulsion * overlap,
        .transverse_by_r = -p[MD_KC_LAMBDA] * repulsion * overlap,
        .transverse_by_rho2 = repulsion * overlap_by_y / delta2};
}
