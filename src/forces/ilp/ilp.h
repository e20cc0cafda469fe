/* The interlayer potential of Leven, Maaravi, Azuri, Kronik and Hod, J. Chem. Theory Comput. 12,
 * 2896 (2016), with the shielded Coulomb term of Maaravi et al., J. Phys. Chem. C 121, 22826
 * (2017):
 *
 *   e_ij = exp(alpha (1 - r / beta)) [eps / 2 + C exp(-rho^2 / delta^2)]
 *          - (1/2) C6 / r^6 / [1 + exp(-d (r / (sR reff) - 1))]
 *          + (1/2) k q_i q_j / (r^3 + lambda^-3)^(1/3) */
#ifndef MD_FORCES_ILP_ILP_H
#define MD_FORCES_ILP_ILP_H

#include "forces/interlayer.h"

enum {
    MD_ILP_BETA,
    MD_ILP_ALPHA,
    MD_ILP_DELTA,
    MD_ILP_EPS,
    MD_ILP_C,
    MD_ILP_D,
    MD_ILP_SR,
    MD_ILP_REFF,
    MD_ILP_C6,
    MD_ILP_COLUMNS
};

/* The constants of the Coulomb term are in no parameter file. A charge is in units of e. */
double md_ilp_charge(int atomic_number);

typedef struct {
    double strength; /* k q_i q_j in eV angstrom, which is 0 unless both atoms are B or N */
    double lambda;   /* per angstrom */
} md_ilp_coulomb;

md_ilp_coulomb md_ilp_coulomb_of(const md_interlayer_entry *entry);

md_interlayer_energy md_ilp_reference(const md_interlayer_entry *entry, double r, double rho2);

#endif
