/* Positions and periodic images in fixed point, so that the vector between two atoms has the same
 * bits however they are wrapped into the cell. */
#ifndef MD_BACKEND_CPU_FIXED_CELL_H
#define MD_BACKEND_CPU_FIXED_CELL_H

#include "base/fixed_point.h"
#include "model/cell.h"

/* The cell vectors are rounded to fixed point. Positions x are moved by `rounding` x, which is the
 * same tiny strain, so an atom may be any number of cells from its neighbours. */
typedef struct {
    double exact[3][3];
    md_fixed vector[3][3];
    md_matrix rounding;
} md_cpu_fixed_cell;

/* Takes this cell, and returns whether it is another than before. */
static inline bool md_cpu_fixed_cell_set(md_cpu_fixed_cell *fixed, const md_cell *cell) {
    bool changed = false;
    md_axes axes = md_cell_axes(cell);
    fixed->rounding = (md_matrix){0};
    for (int k = 0; k < 3; k++)
        for (int c = 0; c < 3; c++) {
            double length = cell->periodic[k] ? cell->vector[k][c] : 0;
            double excess = remainder(length, 1 / MD_FIXED_PER_ANGSTROM);
            changed |= length != fixed->exact[k][c];
            fixed->exact[k][c] = length;
            fixed->vector[k][c] = md_fixed_of(length - excess, 0);
            for (int b = 0; b < 3; b++)
                fixed->rounding.at[c][b] -= excess * axes.dual[k][b];
        }
    return changed;
}

/* Sets shift = image . cell. */
MD_INLINE void md_cpu_fixed_shift(const md_cpu_fixed_cell *fixed, const int image[3],
                                  md_fixed shift[3]) {
    for (int c = 0; c < 3; c++)
        shift[c] = (md_fixed)image[0] * fixed->vector[0][c] +
                   (md_fixed)image[1] * fixed->vector[1][c] +
                   (md_fixed)image[2] * fixed->vector[2][c];
}

#endif
