#include "forces/ilp/ilp.h"

md_interlayer_energy md_ilp_reference(const md_interlayer_entry *entry, double r, double rho2) {
    const double *p = entry->parameter;
    double repulsion = exp(p[MD_ILP_ALPHA] * (1 - r / p[MD_ILP_BETA]));
    double repulsion_by_r = -p[MD_ILP_ALPHA] / p[MD_ILP_BETA] * repulsion;
    double delta2 = p[MD_ILP_DELTA] * p[MD_ILP_DELTA], overlap = p[MD_ILP_C] * exp(-rho2 / delta2);

    double radius = p[MD_ILP_SR] * p[MD_ILP_REFF];
    double damping = 1 / (1 + exp(-p[MD_ILP_D] * (r / radius - 1)));
    double r3 = r * r * r, dispersion = -damping * p[MD_ILP_C6] / (r3 * r3);
    double dispersion_by_r = dispersion * (p[MD_ILP_D] / radius * (1 - damping) - 6 / r);

    md_ilp_coulomb charges = md_ilp_coulomb_of(entry);
    double cube = r3 + 1 / (charges.lambda * charges.lambda * charges.lambda);
    double coulomb = charges.strength != 0 ? charges.strength / cbrt(cube) : 0;
    double coulomb_by_r = -coulomb * r * r / cube;

    return (md_interlayer_energy){
        .radial = (p[MD_ILP_EPS] * repulsion + dispersion + coulomb) / 2,
        .radial_by_r = (p[MD_ILP_EPS] * repulsion_by_r + dispersion_by_r + coulomb_by_r) / 2,
        .transverse = repulsion * overlap,
        .transverse_by_r = repulsion_by_r * overlap,
        .transverse_by_rho2 = -repulsion * overlap / delta2};
}
