/* AIREBO and AIREBO-M as a bonded force of forces/force.h. They add torsion and a long-range term
 * to REBO, and share its parameters and files. */
#include "forces/airebo/reference.h"
#include "forces/honeycomb_bond.h"
#include "forces/rebo/rebo.h"

static const md_named_text BUILTIN[] = {
    {"stuart-2000", "# AIREBO, the built-in set stuart-2000\n"
                    "# Stuart, Tutein and Harrison, J. Chem. Phys. 112, 6472 (2000)\n"},
    {"oconnor-2015", "# AIREBO-M, the built-in set oconnor-2015\n"
                     "# O'Connor, Andzelm and Robbins, J. Chem. Phys. 142, 024903 (2015)\n"},
    {0},
};

static md_status load(md_bonded *bonded, const char *source, const char *labels, unsigned optional,
                      md_error *error) {
    md_rebo_variant builtin = strcmp(source, BUILTIN[0].name) == 0 ? MD_AIREBO : MD_AIREBO_M;
    return md_rebo_load(bonded, builtin, source, labels, optional, error);
}

const md_bonded_force md_airebo_force = {.name = "airebo",
                                         .title = "AIREBO",
                                         .builtin = BUILTIN,
                                         .load = load,
                                         .destroy = md_rebo_destroy,
                                         .switching_region = md_rebo_switching_region,
                                         .raise_inner_cutoff = md_rebo_raise_inner_cutoff,
                                         .honeycomb_bond = md_search_honeycomb_bond,
                                         .reference_system = md_airebo_reference};
