#include "neighbors/criterion.h"

/* At the smallest scale a sheet's atoms may move 20 angstrom out of plane, which is more than
 * ripples do. LONGEST_REACH keeps listed pairs well under the 256 angstrom at which the GPU's
 * 32-bit coordinates wrap. */
static const double SMALLEST_NORMAL_SCALE = 1.0 / 32, LONGEST_REACH = 160;

static const int64_t BUILDS_BETWEEN_TRIES = 64;

md_list_criterion md_list_criterion_isotropic(double cutoff, double skin) {
    return (md_list_criterion){
        .cutoff = cutoff, .skin = skin, .normal = {0, 0, 1}, .normal_scale = 1};
}

void md_list_criterion_fit(md_list_criterion *criterion, const md_extent *extent, int64_t builds) {
    const double *length = extent->length;
    int thin = 2;
    for (int k = 0; k < 2; k++)
        if (length[k] < length[thin])
            thin = k;
    for (int c = 0; c < 3; c++)
        criterion->normal[c] = extent->axes.dual[thin][c] / md_norm(extent->axes.dual[thin]);

    bool flat = 3 * length[thin] < fmin(length[(thin + 1) % 3], length[(thin + 2) % 3]);
    /* Keep a sheet's own image across a periodic vacuum out of the list. */
    double apart =
        (criterion->cutoff + criterion->skin) / fmin(0.8 * extent->gap[thin], LONGEST_REACH);
    double wanted = flat ? fmin(1, fmax(SMALLEST_NORMAL_SCALE, apart)) : 1;
    criterion->normal_scale =
        builds % BUILDS_BETWEEN_TRIES == 0 ? wanted : fmax(wanted, criterion->normal_scale);
}

bool md_list_criterion_relax(md_list_criterion *criterion, int64_t listed, int64_t near) {
    if (criterion->normal_scale == 1 || 4 * listed <= 5 * near)
        return false;
    criterion->normal_scale = fmin(1, 4 * criterion->normal_scale);
    return true;
}

double md_list_criterion_displacement_limit(const md_list_criterion *criterion,
                                            const md_extent *extent,
                                            const md_escaped_atoms *escaped, int k) {
    const double *here = escaped->coordinate[k];
    /* No atom that meets the criterion has moved further than this. */
    double furthest_move = criterion->skin / 2 / criterion->normal_scale;
    double outside = 0;
    for (int axis = 0; axis < 3; axis++)
        if (!extent->cell.periodic[axis])
            outside = fmax(outside,
                           fmax(here[axis] - escaped->high[axis], escaped->low[axis] - here[axis]));
    double limit = outside - criterion->cutoff - furthest_move;

    /* Another escaped atom either meets the criterion, or has its own displacement limit, which is
     * at most half of the gap. */
    for (int other = 0; other < escaped->count; other++) {
        double apart[3];
        for (int axis = 0; axis < 3; axis++)
            apart[axis] =
                extent->cell.periodic[axis] ? 0 : escaped->coordinate[other][axis] - here[axis];
        double gap = md_norm(apart) - criterion->cutoff;
        if (other != k)
            limit = fmin(limit, fmin(gap / 2, gap - furthest_move));
    }
    return limit;
}
