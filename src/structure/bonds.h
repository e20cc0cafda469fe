/* Visits the bonds of each atom without storing them, in time linear in the number of atoms. */
#ifndef MD_STRUCTURE_BONDS_H
#define MD_STRUCTURE_BONDS_H

#include "forces/force.h"
#include "structure/overlap.h"

typedef struct {
    const md_system *system;
    md_host_bins host;
    double longest[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS]; /* a bond between two species, or 0 */
} md_bonds;

/* Two atoms are bonded below the middle of their switching region. Two atoms that the bonded force
 * does not see are bonded below `contact`, which may be 0. Destroy the bonds after a failure too.
 */
md_status md_bonds_create(md_bonds *bonds, const md_system *system, const md_bonded *bonded,
                          double contact, md_error *error);
void md_bonds_destroy(md_bonds *bonds);

/* Steps a search of `host.bins` to the next bonded atom. Returns false after the last. */
bool md_bonds_next(const md_bonds *bonds, md_search *search);

/* Sets the unit normal to the plane through the ends of three bonds. If they lie on one line, it
 * sets zeros and returns false. */
bool md_bonds_normal(double bond[3][3], double normal[3]);

#endif
