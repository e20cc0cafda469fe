#include "model/cell.h"

#include "base/limits.h"
#include "base/vector.h"

#include <string.h>

/* In a thinner cell, the image of a bonded atom would not fit the bits that the GPU keeps for it.
 */
static const double THINNEST = 0.25; /* angstrom */

typedef struct {
    double unit[3][3];
    int count;
} orthonormal_set;

/* Removes from v its part within the set, and returns the length that is left. */
static double reject(const orthonormal_set *set, double v[3]) {
    for (int k = 0; k < set->count; k++) {
        double along = md_dot(v, set->unit[k]);
        for (int c = 0; c < 3; c++)
            v[c] -= along * set->unit[k][c];
    }
    return md_norm(v);
}

static double extend(orthonormal_set *set, const double direction[3]) {
    double *v = set->unit[set->count];
    memcpy(v, direction, sizeof *set->unit);
    double length = reject(set, v);
    for (int c = 0; c < 3 && length > 0; c++)
        v[c] /= length;
    set->count++;
    return length;
}

static double span_periodic(const md_cell *cell, orthonormal_set *set) {
    double size = 1;
    for (int k = 0; k < 3; k++)
        if (cell->periodic[k])
            size *= extend(set, cell->vector[k]);
    return size;
}

/* Extends the set by a Cartesian axis: `preferred`, unless it lies too nearly within the set. */
static void extend_by_axis(orthonormal_set *set, int preferred) {
    for (int k = 0; k < 3; k++) {
        double axis[3] = {0};
        axis[(preferred + k) % 3] = 1;
        if (reject(set, axis) > 0.5) {
            extend(set, axis);
            return;
        }
    }
}

int md_cell_periodic_count(const md_cell *cell) {
    return cell->periodic[0] + cell->periodic[1] + cell->periodic[2];
}

double md_cell_periodic_size(const md_cell *cell) {
    orthonormal_set set = {0};
    return span_periodic(cell, &set);
}

md_cell md_cell_deform(const md_cell *cell, const md_matrix *deformation) {
    md_cell deformed = *cell;
    for (int k = 0; k < 3; k++)
        if (cell->periodic[k])
            md_matrix_apply(deformation, deformed.vector[k]);
    return deformed;
}

md_axes md_cell_axes(const md_cell *cell) {
    orthonormal_set set = {0};
    span_periodic(cell, &set);
    double basis[3][3];
    for (int k = 0; k < 3; k++) {
        if (!cell->periodic[k])
            extend_by_axis(&set, k);
        memcpy(basis[k], cell->periodic[k] ? cell->vector[k] : set.unit[set.count - 1],
               sizeof basis[k]);
    }
    md_axes axes;
    for (int k = 0; k < 3; k++) {
        md_cross(basis[(k + 1) % 3], basis[(k + 2) % 3], axes.dual[k]);
        double volume = md_dot(basis[k], axes.dual[k]);
        for (int c = 0; c < 3; c++)
            axes.dual[k][c] /= volume;
    }
    return axes;
}

md_matrix md_cell_deformation(const md_cell *from, const md_cell *to) {
    md_axes axes = md_cell_axes(from);
    md_matrix deformation = md_matrix_diagonal(1);
    for (int k = 0; k < 3; k++) {
        double change[3];
        for (int c = 0; c < 3; c++)
            change[c] = to->vector[k][c] - from->vector[k][c];
        deformation =
            md_matrix_add(deformation, from->periodic[k], md_matrix_dyad(change, axes.dual[k]));
    }
    return deformation;
}

double md_cell_planar_distance(const md_cell *cell, const md_axes *axes, const double line[2],
                               const double r[3]) {
    double d[3] = {r[0] - line[0], r[1] - line[1], 0};
    md_cell_nearest_image(cell, axes, d);
    return hypot(d[0], d[1]);
}

md_status md_cell_check(const md_cell *cell, md_error *error) {
    for (int k = 0; k < 9; k++)
        if (!(fabs(cell->vector[k / 3][k % 3]) <= MD_MAX_COORDINATE))
            return MD_REFUSE(
                error, "a cell vector holds %g, which is not a finite number within %g angstrom",
                cell->vector[k / 3][k % 3], MD_MAX_COORDINATE);
    for (int k = 0; k < 3; k++)
        if (cell->periodic[k] && md_norm(cell->vector[k]) == 0)
            return MD_REFUSE(error, "axis %c is periodic, but its cell vector is zero or missing",
                             "abc"[k]);
    if (!(md_cell_periodic_size(cell) > 0))
        return MD_REFUSE(error, "the periodic cell vectors are parallel or lie in one plane");
    md_axes axes = md_cell_axes(cell);
    for (int k = 0; k < 3; k++) {
        double height = 1 / md_norm(axes.dual[k]);
        if (cell->periodic[k] && !(height >= THINNEST))
            return MD_REFUSE(error,
                             "the cell is %.3g angstrom thick along axis %c, under the limit of "
                             "%g: its vectors are too short or nearly parallel",
                             height, "abc"[k], THINNEST);
    }
    return MD_OK;
}
