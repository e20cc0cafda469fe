/* The relaxed bond length of a flat honeycomb, for a bonded force that has no closed form for it.
 */
#ifndef MD_FORCES_HONEYCOMB_BOND_H
#define MD_FORCES_HONEYCOMB_BOND_H

#include "forces/force.h"

/* As md_bonded_force's honeycomb_bond. It needs the force's reference_system. */
double md_search_honeycomb_bond(const md_bonded *bonded);

#endif
