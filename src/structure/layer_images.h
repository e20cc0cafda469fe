/* Tells the periodic images that continue a layer, as in the plane of a sheet, from those that lie
 * across a gap, as along the stacking direction of graphite or around a flake. */
#ifndef MD_STRUCTURE_LAYER_IMAGES_H
#define MD_STRUCTURE_LAYER_IMAGES_H

#include "forces/potential.h"
#include "structure/overlap.h"

/* Does as md_edit_repeat, but gives each copy of a layer across a gap a new id. The new ids follow
 * the largest one, in the order of their first atoms. */
md_status md_layer_images_repeat(md_system *system, const md_bonded *bonded,
                                 const int64_t copies[3], md_error *error);

/* Looks for an atom that has an image of its own layer across a gap, and within the cutoff of a
 * force between layers. */
md_status md_layer_images_find(const md_system *system, const md_potential *potential,
                               md_overlap *image, md_error *error);

#endif
