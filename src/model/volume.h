/* The volume that stress and conductivity refer to, which follows the cell as it is strained. */
#ifndef MD_MODEL_VOLUME_H
#define MD_MODEL_VOLUME_H

#include "model/cell.h"

/* A cell with these axes opened. */
static inline md_cell md_cell_opened(const md_cell *cell, const bool open[3]) {
    md_cell opened = *cell;
    for (int k = 0; k < 3; k++)
        opened.periodic[k] &= !open[k];
    return opened;
}

/* `per_size` times the volume, area or length that the periodic axes span, less those that cross a
 * vacuum. */
static inline double md_volume_of(const md_cell *cell, const bool vacuum[3], double per_size) {
    md_cell filled = md_cell_opened(cell, vacuum);
    return per_size * md_cell_periodic_size(&filled);
}

#endif
