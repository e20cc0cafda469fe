/* The shape of a stack of flat layers: their common normal, spacings and corrugations. */
#ifndef MD_MEASURE_LAYER_GEOMETRY_H
#define MD_MEASURE_LAYER_GEOMETRY_H

#include "forces/force.h"

/* In angstrom. A layer that is further above or below an atom does not face it. */
#define MD_WIDEST_SPACING 6.0

typedef struct {
    int id;
    int atoms, first_atom;
    double low, high;   /* the heights of its atoms but hydrogen, above its first atom */
    double facing;      /* its atoms that face a sheet below, plus those that face one above */
    double spacing_sum; /* over those */
    double flatness;    /* the mean squared cosine between its atoms' normals and the stack's */
} md_sheet;

/* A sheet is a layer in which some atom has three bonds. That leaves out a gas. */
typedef struct {
    int count;
    md_sheet *sheet; /* in the order of their ids */
    int *sheet_of;   /* [atom] an index into that, or -1 */
    double normal[3];
} md_sheets;

/* Finds the sheets, their normal and their flatness. Destroy them after a failure too. */
md_status md_sheets_find(md_sheets *sheets, const md_system *system, const md_bonded *bonded,
                         md_error *error);

/* Sets the heights and the spacings. */
md_status md_sheets_measure(md_sheets *sheets, const md_system *system, md_error *error);

/* The vector to an atom from the first atom of its sheet. It is that of the nearest image along any
 * periodic axis that leads out of the plane, so that it stays within one copy of the sheet. */
void md_sheets_offset(const md_sheets *sheets, const md_system *system, const md_axes *axes,
                      int atom, double offset[3]);

/* Whether a cell vector is periodic, and leads out of the sheets' plane. */
bool md_sheets_repeat_along(const md_sheets *sheets, const md_cell *cell, int axis);

void md_sheets_destroy(md_sheets *sheets);

#endif
