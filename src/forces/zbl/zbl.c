#include "forces/zbl/zbl.h"

#include "base/units.h"

const double md_zbl_weight[4] = {0.18175, 0.50986, 0.28022, 0.02817};
const double md_zbl_decay[4] = {3.19980, 0.94229, 0.40290, 0.20162};

const md_key md_zbl_keys[] = {
    MD_FORCE_KEY("inner", MD_ZBL_INNER, MD_POSITIVE(MD_MAX_PAIR_CUTOFF)),
    MD_FORCE_KEY("outer", MD_ZBL_OUTER, MD_POSITIVE(MD_MAX_PAIR_CUTOFF)),
    {0},
};

static md_status check(const double *parameter, const md_config_group *section, md_error *error) {
    if (parameter[MD_ZBL_INNER] < parameter[MD_ZBL_OUTER])
        return MD_OK;
    return md_config_group_refuse(section, "inner", error, "must be less than 'outer'");
}

static void derive(const md_force_term *term, double *coefficient) {
    const int *z = term->atomic_number;
    double length = 0.46850 / (pow(z[0], 0.23) + pow(z[1], 0.23));
    double outer = term->parameter[MD_ZBL_OUTER], width = outer - term->parameter[MD_ZBL_INNER];
    double slope = 0, curvature = 0; /* of V at `outer` */
    for (int k = 0; k < 4; k++) {
        double height = MD_COULOMB * z[0] * z[1] * md_zbl_weight[k],
               rate = md_zbl_decay[k] / length;
        double value = height * exp(-rate * outer) / outer, fall = rate + 1 / outer;
        slope -= value * fall;
        curvature += value * (fall * fall + 1 / (outer * outer));
        coefficient[MD_ZBL_HEIGHT + k] = height;
        coefficient[MD_ZBL_RATE + k] = -rate * M_LOG2E;
    }
    coefficient[MD_ZBL_CUBIC] = (width * curvature - 3 * slope) / (3 * width * width);
    coefficient[MD_ZBL_QUARTIC] = (2 * slope - width * curvature) / (4 * width * width * width);
}

const md_radial_force md_zbl_force = {.name = "zbl",
                                      .cutoff = MD_ZBL_OUTER,
                                      .check = check,
                                      .derive = derive,
                                      .reference = md_zbl_reference};
