#include "forces/lj/lj.h"

const md_key md_lj_keys[] = {
    MD_FORCE_KEY("epsilon", MD_LJ_EPSILON, MD_FROM(0, 1e3)),
    MD_FORCE_KEY("sigma", MD_LJ_SIGMA, MD_POSITIVE(MD_MAX_PAIR_CUTOFF)),
    MD_FORCE_KEY("cutoff", MD_LJ_CUTOFF, MD_POSITIVE(MD_MAX_PAIR_CUTOFF)),
    {0},
};

static md_status check(const double *parameter, const md_config_group *section, md_error *error) {
    if (parameter[MD_LJ_CUTOFF] >= parameter[MD_LJ_SIGMA])
        return MD_OK;
    return md_config_group_refuse(
        section, "cutoff", error,
        "must be at least sigma. It is in angstrom, not in units of sigma");
}

const md_radial_force md_lj_force = {
    .name = "lj", .cutoff = MD_LJ_CUTOFF, .check = check, .reference = md_lj_reference};
