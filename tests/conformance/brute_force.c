#include "conformance/brute_force.h"

#include <stdlib.h>

/* A pair this near the range may fall on either side, and vectors this near are the same. */
static const double BLUR = 1e-5;

typedef struct {
    const md_cell *cell;
    md_axes axes;
    md_list_criterion criterion; /* whose range is searched */
    md_pairs listed;             /* sorted by `from` */
    size_t row, row_end;
    size_t matched;
} audit;

static int by_origin(const void *a, const void *b) {
    return ((const md_pair *)a)->from - ((const md_pair *)b)->from;
}

static void audit_image(audit *a, int from, int to, const double d[3]) {
    double range = a->criterion.cutoff + a->criterion.skin,
           length = sqrt(md_list_criterion_norm2(&a->criterion, d));
    if (length > range + BLUR || (from == to && md_norm(d) < BLUR))
        return;
    size_t times = 0;
    for (size_t k = a->row; k < a->row_end; k++)
        times += a->listed.pair[k].to == to && largest_difference(a->listed.pair[k].d, d, 3) < BLUR;
    if (times > 1 || (times == 0 && length < range - BLUR))
        FAIL("the pair %d-%d at %.6f angstrom is listed %zu times", from, to, md_norm(d), times);
    a->matched += times;
}

static void audit_pair(audit *a, int from, int to, const double d[3]) {
    double longest = (a->criterion.cutoff + a->criterion.skin + BLUR) / a->criterion.normal_scale;
    int low[3] = {0}, high[3] = {0}, image[3];
    for (int k = 0; k < 3; k++)
        if (a->cell->periodic[k]) {
            double centre = -md_dot(a->axes.dual[k], d), reach = longest * md_norm(a->axes.dual[k]);
            low[k] = (int)ceil(centre - reach);
            high[k] = (int)floor(centre + reach);
        }
    for (image[0] = low[0]; image[0] <= high[0]; image[0]++)
        for (image[1] = low[1]; image[1] <= high[1]; image[1]++)
            for (image[2] = low[2]; image[2] <= high[2]; image[2]++) {
                double shifted[3];
                md_cell_shift(a->cell, image, shifted);
                for (int c = 0; c < 3; c++)
                    shifted[c] += d[c];
                audit_image(a, from, to, shifted);
            }
}

static md_list_criterion run_audit(const fixture *r, bool exact) {
    audit a = {.cell = &r->system.cell, .axes = md_cell_axes(&r->system.cell)};
    ASSERT_OK(r->backend->ops->list_pairs(r->backend, &a.listed, &error));
    qsort(a.listed.pair, a.listed.count, sizeof *a.listed.pair, by_origin);
    a.criterion =
        exact ? a.listed.criterion : md_list_criterion_isotropic(r->potential.bonded.cutoff, 0);
    const double(*x)[3] = (const double(*)[3])r->frame.field[MD_FIELD_POSITION];
    for (int i = 0; i < r->system.count; i++) {
        for (a.row = a.row_end; a.row_end < a.listed.count && a.listed.pair[a.row_end].from == i;)
            a.row_end++;
        for (int j = 0; j < r->system.count; j++)
            audit_pair(&a, i, j,
                       (double[]){x[j][0] - x[i][0], x[j][1] - x[i][1], x[j][2] - x[i][2]});
    }
    if (exact)
        assert_int_equal(a.matched, a.listed.count);
    free(a.listed.pair);
    return a.listed.criterion;
}

md_list_criterion assert_lists_equal_brute_force(const fixture *r) {
    return run_audit(r, true);
}

void assert_lists_complete(const fixture *r) {
    run_audit(r, false);
}
