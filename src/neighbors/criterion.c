#include "neighbors/criterion.h"

/* A sheet's atoms may then move 20 angstrom out of plane, which is more than ripples do. Listed
 * pairs are also kept well under the 256 angstrom at which the GPU's 32-bit coordinates wrap. */
static const double STRONGEST_SQUASH = 1.0 / 32, LONGEST_REACH = 160;

static const int64_t BUILDS_BETWEEN_TRIES = 64;

md_list_rule md_list_rule_isotropic(double cutoff, double skin) {
    return (md_list_rule){.cutoff = cutoff, .skin = skin, .normal = {0, 0, 1}, .squash = 1};
}

void md_list_rule_fit(md_list_rule *rule, const md_shape *shape, int64_t builds) {
    const double *extent = shape->extent;
    int thin = 2;
    for (int k = 0; k < 2; k++)
        if (extent[k] < extent[thin])
            thin = k;
    for (int c = 0; c < 3; c++)
        rule->normal[c] = shape->axes.dual[thin][c] / md_norm(shape->axes.dual[thin]);

    bool flat = 3 * extent[thin] < fmin(extent[(thin + 1) % 3], extent[(thin + 2) % 3]);
    /* Keep a sheet's own image across a periodic vacuum out of the list. */
    double apart = (rule->cutoff + rule->skin) / fmin(0.8 * shape->gap[thin], LONGEST_REACH);
    double wanted = flat ? fmin(1, fmax(STRONGEST_SQUASH, apart)) : 1;
    rule->squash = builds % BUILDS_BETWEEN_TRIES == 0 ? wanted : fmax(wanted, rule->squash);
}

bool md_list_rule_relax(md_list_rule *rule, int64_t listed, int64_t near) {
    if (rule->squash == 1 || 4 * listed <= 5 * near)
        return false;
    rule->squash = fmin(1, 4 * rule->squash);
    return true;
}

double md_list_rule_stray_leash(const md_list_rule *rule, const md_shape *shape,
                                const md_strays *strays, int k) {
    const double *here = strays->coordinate[k];
    double furthest_move = rule->skin / 2 / rule->squash; /* of an atom that keeps to the rule */
    double outside = 0;
    for (int axis = 0; axis < 3; axis++)
        if (!shape->cell.periodic[axis])
            outside = fmax(outside,
                           fmax(here[axis] - strays->high[axis], strays->low[axis] - here[axis]));
    double leash = outside - rule->cutoff - furthest_move;

    /* Another stray has either its own leash, at most half the gap, or the ordinary rule. */
    for (int other = 0; other < strays->count; other++) {
        double apart[3];
        for (int axis = 0; axis < 3; axis++)
            apart[axis] =
                shape->cell.periodic[axis] ? 0 : strays->coordinate[other][axis] - here[axis];
        double gap = md_norm(apart) - rule->cutoff;
        if (other != k)
            leash = fmin(leash, fmin(gap / 2, gap - furthest_move));
    }
    return leash;
}
