#include "forces/lj93/lj93.h"

const md_key md_lj93_keys[] = {
    MD_FORCE_KEY("epsilon", MD_LJ93_EPSILON, MD_POSITIVE(1e3)),
    MD_FORCE_KEY("sigma", MD_LJ93_SIGMA, MD_POSITIVE(1e3)),
    MD_FORCE_KEY("cutoff", MD_LJ93_CUTOFF, MD_POSITIVE(MD_MAX_COORDINATE)),
    {0},
};

const md_radial_force md_lj93_force = {
    .name = "lj93", .cutoff = MD_LJ93_CUTOFF, .reference = md_lj93_reference};
