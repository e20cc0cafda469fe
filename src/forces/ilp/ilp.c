#include "forces/ilp/ilp.h"

#include "base/units.h"
#include "model/elements.h"

extern const md_named_text md_ilp_builtin[];

double md_ilp_charge(int atomic_number) {
    return atomic_number == MD_BORON ? 0.42 : atomic_number == MD_NITROGEN ? -0.42 : 0;
}

md_ilp_coulomb md_ilp_coulomb_of(const md_interlayer_entry *entry) {
    static const double LAMBDA_BY_BORONS[] = {0.69, 0.69498201415576216335, 0.70};
    const int *number = entry->atomic_number;
    return (md_ilp_coulomb){MD_COULOMB * (md_ilp_charge(number[0]) * md_ilp_charge(number[1])),
                            LAMBDA_BY_BORONS[(number[0] == MD_BORON) + (number[1] == MD_BORON)]};
}

static md_interlayer_shape shape(const md_interlayer_entry *entry) {
    const double *p = entry->parameter;
    md_ilp_coulomb coulomb = md_ilp_coulomb_of(entry);
    return (md_interlayer_shape){.log_repulsion = p[MD_ILP_ALPHA],
                                 .decay = p[MD_ILP_ALPHA] / p[MD_ILP_BETA],
                                 .radial = p[MD_ILP_EPS] / 2,
                                 .transverse = {p[MD_ILP_C]},
                                 .delta = p[MD_ILP_DELTA],
                                 .dispersion = p[MD_ILP_C6] / 2,
                                 .log_damping = p[MD_ILP_D],
                                 .damping_decay = p[MD_ILP_D] / (p[MD_ILP_SR] * p[MD_ILP_REFF]),
                                 .charges = coulomb.strength / 2,
                                 .shielding = pow(coulomb.lambda, -3)};
}

const md_interlayer_force md_ilp_force = {.name = "ilp",
                                          .title = "ILP",
                                          .lammps_style = "ilp/graphene/hbn",
                                          .builtin = md_ilp_builtin,
                                          .column_count = MD_ILP_COLUMNS,
                                          .column = {[MD_ILP_BETA] = {"beta", false},
                                                     [MD_ILP_ALPHA] = {"alpha", false},
                                                     [MD_ILP_DELTA] = {"delta", false},
                                                     [MD_ILP_EPS] = {"epsilon", true},
                                                     [MD_ILP_C] = {"C", true},
                                                     [MD_ILP_D] = {"d", false},
                                                     [MD_ILP_SR] = {"sR", false},
                                                     [MD_ILP_REFF] = {"reff", false},
                                                     [MD_ILP_C6] = {"C6", true}},
                                          .shape = shape,
                                          .reference = md_ilp_reference};
