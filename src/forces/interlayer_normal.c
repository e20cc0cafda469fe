/* The rules for the normal of an atom's layer, as LAMMPS has them. */
#include "forces/interlayer.h"

bool md_interlayer_defines_normal(const md_interlayer *interlayer, const md_system *system, int i,
                                  int j, const double d[3]) {
    return system->layer[i] == system->layer[j] &&
           md_norm(d) < interlayer->cutoffs.cutoff[system->species[i]][system->species[j]][true];
}

bool md_interlayer_find_normal(double v[MD_NORMAL_NEIGHBORS][3], int count, double product[3]) {
    if (count > MD_NORMAL_NEIGHBORS)
        return false;
    product[0] = product[1] = 0;
    product[2] = count < 2;
    for (int k = 0; k < (count == 3 ? 3 : count - 1); k++) {
        double term[3];
        md_cross(v[k], v[(k + 1) % 3], term);
        for (int c = 0; c < 3; c++)
            product[c] += term[c];
    }
    return md_norm(product) >= MD_SHORTEST_NORMAL;
}

void md_interlayer_explain_normal(int atom, int neighbors, md_error *error) {
    if (neighbors > MD_NORMAL_NEIGHBORS)
        md_error_set(error,
                     "atom %d has %d neighbours in its layer, and the interlayer potential needs "
                     "at most %d to define its normal. That potential is only for sheets of sp2 "
                     "bonds",
                     atom, neighbors, MD_NORMAL_NEIGHBORS);
    else
        md_error_set(error,
                     "the %d neighbours of atom %d in its layer lie on one line, so the normal "
                     "that the interlayer potential needs there has no length",
                     neighbors, atom);
}
