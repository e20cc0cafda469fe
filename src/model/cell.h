/* The simulation cell: any three vectors, each periodic or open. */
#ifndef MD_MODEL_CELL_H
#define MD_MODEL_CELL_H

#include "base/error.h"
#include "base/matrix.h"

typedef struct {
    double vector[3][3]; /* rows a, b, c. An open axis bounds nothing, and its row may be zero. */
    bool periodic[3];
} md_cell;

/* Coordinate k of a point r is dual[k] . r. On a periodic axis it is a fraction of the cell. On an
 * open axis it is in angstrom, at right angles to every other axis. */
typedef struct {
    double dual[3][3];
} md_axes;

int md_cell_periodic_count(const md_cell *cell);

/* Refuses vectors that are not finite, and periodic ones that are zero or nearly parallel. */
md_status md_cell_check(const md_cell *cell, md_error *error);

md_axes md_cell_axes(const md_cell *cell);

/* The volume, area or length that the periodic vectors span. */
double md_cell_periodic_size(const md_cell *cell);

/* The cell with its periodic vectors mapped by F. */
md_cell md_cell_deform(const md_cell *cell, const md_matrix *deformation);

/* The F that maps one cell to another, and leaves alone what is at right angles to the periodic
 * vectors. */
md_matrix md_cell_deformation(const md_cell *from, const md_cell *to);

/* How far a point is from the nearest image of a line along z. */
double md_cell_planar_distance(const md_cell *cell, const md_axes *axes, const double line[2],
                               const double r[3]);

/* Sets shift = image . cell. Negating the image negates the shift exactly, so a pair has the same
 * length from either atom. */
MD_INLINE void md_cell_shift(const md_cell *cell, const int image[3], double shift[3]) {
    for (int c = 0; c < 3; c++)
        shift[c] = image[0] * cell->vector[0][c] + image[1] * cell->vector[1][c] +
                   image[2] * cell->vector[2][c];
}

/* Moves d by whole cells to within half a cell of the origin. */
MD_INLINE void md_cell_nearest_image(const md_cell *cell, const md_axes *axes, double d[3]) {
    int image[3];
    double shift[3];
    for (int k = 0; k < 3; k++)
        image[k] = cell->periodic[k] ? (int)rint(md_dot(axes->dual[k], d)) : 0;
    md_cell_shift(cell, image, shift);
    for (int c = 0; c < 3; c++)
        d[c] -= shift[c];
}

#endif
