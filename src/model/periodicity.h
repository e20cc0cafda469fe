/* The directions in which a system is periodic and bonded to its own images. Only in those can it
 * be strained, or carry a wave. */
#ifndef MD_MODEL_PERIODICITY_H
#define MD_MODEL_PERIODICITY_H

#include "model/system.h"

typedef struct {
    md_cell cell; /* with any axis that is periodic across a vacuum opened */
    int count;    /* of its periodic axes */

    /* The axes are orthonormal. Those that are `inside` span the periodic vectors. They are as near
     * to x, y and z as the system's tilt allows. */
    double axis[3][3];
    bool inside[3];
} md_periodicity;

/* A gap wider than `cutoff` is a vacuum. */
md_status md_periodicity_find(md_periodicity *periodicity, const md_system *system, double cutoff,
                              md_error *error);

/* Whether both axes of one of Voigt's components are inside. */
bool md_periodicity_allows(const md_periodicity *periodicity, int component);

/* The dyad of those two axes. */
md_matrix md_periodicity_mode(const md_periodicity *periodicity, int component);

#endif
