/* Strains a periodic part to the cell of the structure that it is added to. */
#ifndef MD_STRUCTURE_FIT_H
#define MD_STRUCTURE_FIT_H

#include "model/system.h"

#define MD_MOST_FIT_STRAIN 0.03

typedef struct {
    md_matrix deformation;
    double
        strain[2]; /* the least and the greatest principal strain; equal for a tube or a ribbon */
    double misalignment; /* the most degrees by which a periodic vector is turned */
    double turn;         /* the degrees by which the part as a whole is turned about z */
} md_fit;

/* The periodic vector of a cell that is most nearly parallel or opposite to a direction, or -1. */
int md_fit_nearest_axis(const md_cell *cell, const double direction[3]);

/* Finds the deformation that takes each periodic vector of `part` to the one of `cell` that it lies
 * along. Refuses a part that has no such vectors, or that needs too much strain. */
md_status md_fit_find(md_fit *fit, const md_cell *part, const md_cell *cell, md_error *error);

#endif
