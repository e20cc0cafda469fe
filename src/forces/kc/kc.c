#include "forces/kc/kc.h"

extern const md_named_text md_kc_builtin[];

static md_interlayer_shape shape(const md_interlayer_entry *entry) {
    const double *p = entry->parameter;
    return (md_interlayer_shape){.log_repulsion = p[MD_KC_LAMBDA] * p[MD_KC_Z0],
                                 .decay = p[MD_KC_LAMBDA],
                                 .radial = p[MD_KC_C] / 2,
                                 .transverse = {p[MD_KC_C0], p[MD_KC_C2], p[MD_KC_C4]},
                                 .delta = p[MD_KC_DELTA],
                                 .dispersion = p[MD_KC_A] * pow(p[MD_KC_Z0], 6) / 2,
                                 .log_damping = -INFINITY};
}

const md_interlayer_force md_kc_force = {.name = "kc",
                                         .title = "Kolmogorov-Crespi",
                                         .lammps_style = "kolmogorov/crespi/full",
                                         .builtin = md_kc_builtin,
                                         .column_count = MD_KC_COLUMNS,
                                         .column = {[MD_KC_Z0] = {"z0", false},
                                                    [MD_KC_C0] = {"C0", true},
                                                    [MD_KC_C2] = {"C2", true},
                                                    [MD_KC_C4] = {"C4", true},
                                                    [MD_KC_C] = {"C", true},
                                                    [MD_KC_DELTA] = {"delta", false},
                                                    [MD_KC_LAMBDA] = {"lambda", false},
                                                    [MD_KC_A] = {"A", true}},
                                         .shape = shape,
                                         .reference = md_kc_reference};
