/* The forces of table.def, as arrays. */
#include "forces/interlayer.h"

_Static_assert((int)MD_RADIAL_FORCE_END <= MD_MAX_FORCES &&
                   (int)MD_BONDED_FORCE_COUNT <= MD_MAX_FORCES &&
                   (int)MD_INTERLAYER_FORCE_COUNT <= MD_MAX_FORCES,
               "the settings need room for every force");

#define DECLARE_RADIAL(name) extern const md_radial_force md_##name##_force;
#define DECLARE_BONDED(name) extern const md_bonded_force md_##name##_force;
#define DECLARE_INTERLAYER(name) extern const md_interlayer_force md_##name##_force;
#define ADDRESS(name) &md_##name##_force,

MD_RADIAL_FORCES(DECLARE_RADIAL)
MD_BONDED_FORCES(DECLARE_BONDED)
MD_INTERLAYER_FORCES(DECLARE_INTERLAYER)

const md_radial_force *const md_radial_forces[] = {NULL, MD_RADIAL_FORCES(ADDRESS)};
const md_bonded_force *const md_bonded_forces[] = {MD_BONDED_FORCES(ADDRESS)};
const md_interlayer_force *const md_interlayer_forces[] = {MD_INTERLAYER_FORCES(ADDRESS)};
