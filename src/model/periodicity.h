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

/* The widest slab of a periodic cell that holds no atom. */
typedef struct {
    double width;  /* in angstrom */
    double middle; /* as a fraction of the cell */
} md_gap;

/* `dual` is that of a periodic axis. */
md_status md_gap_find(md_gap *gap, const md_system *system, const double dual[3], md_error *error);

/* Opens the axes that are known to cross a `vacuum`, and any with a gap wider than `cutoff`. */
md_status md_periodicity_find(md_periodicity *periodicity, const md_system *system, double cutoff,
                              const bool vacuum[3], md_error *error);

/* Opens the same axes of a system, and first joins any atoms that straddle their boundaries. */
md_status md_periodicity_open(const md_periodicity *periodicity, md_system *system,
                              md_error *error);

/* Whether both axes of one of Voigt's components are inside. */
bool md_periodicity_allows(const md_periodicity *periodicity, int component);

/* The dyad of those two axes. */
md_matrix md_periodicity_mode(const md_periodicity *periodicity, int component);

#endif
