/* Changes to which atoms a system has. Those that stay keep their order. */
#ifndef MD_STRUCTURE_EDIT_H
#define MD_STRUCTURE_EDIT_H

#include "model/system.h"

/* Copies the system along its cell vectors, one whole copy after another. Each copy of an atom has
 * that atom's layer id. */
md_status md_edit_repeat(md_system *system, const int64_t copies[3], md_error *error);

/* The cells by which md_edit_repeat shifts a copy. */
static inline void md_edit_copy_image(const int64_t copies[3], int64_t copy, int image[3]) {
    image[0] = (int)(copy % copies[0]);
    image[1] = (int)(copy / copies[0] % copies[1]);
    image[2] = (int)(copy / copies[0] / copies[1]);
}

/* Adds atoms at the origin, after the others. The caller sets their elements. */
md_status md_edit_append(md_system *system, int64_t count, md_error *error);

/* Appends the atoms of another system, which may have other elements. The cell stays. */
md_status md_edit_join(md_system *system, const md_system *other, md_error *error);

/* An anticlockwise rotation about x, y or z. */
md_matrix md_edit_rotation(int axis, double degrees);

/* Turns the positions, the velocities and the periodic vectors about the origin. */
void md_edit_turn(md_system *system, const md_matrix *rotation);

/* The two systems must have the same species. */
void md_edit_copy_atom(md_system *to, int there, const md_system *from, int here);

/* Removes the atoms that are marked, and the hydrogens that are bonded to those. Refuses to leave
 * no atom. */
md_status md_edit_remove(md_system *system, bool *gone, md_error *error);

/* Removes the later of any two atoms that are nearer than `distance`. */
md_status md_edit_thin_out(md_system *system, double distance, md_error *error);

/* Removes atoms with fewer than two neighbours within `distance`, until there are none. A hydrogen
 * is no such neighbour, and stays for as long as its own atom does. */
md_status md_edit_prune(md_system *system, double distance, md_error *error);

#endif
