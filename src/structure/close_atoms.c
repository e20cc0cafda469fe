#include "structure/close_atoms.h"

#include "model/elements.h"
#include "structure/overlap.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *source_of(const md_setup *setup) {
    return setup->settings.structure.file ? setup->settings.structure.file : "the given atoms";
}

/* In angstrom, a little under any real bond between these atoms: N2 has 1.10, HF 0.92 and H2 0.74.
 */
static double shortest_bond(const md_system *system, int i, int j) {
    static const double BY_HYDROGEN_ATOMS[] = {1, 0.8, 0.6};
    int hydrogen = md_elements_find(&system->elements, MD_HYDROGEN);
    return BY_HYDROGEN_ATOMS[(system->species[i] == hydrogen) + (system->species[j] == hydrogen)];
}

/* Few atoms fit so near the origin without an overlap, so the loop over pairs ends early. */
static md_status refuse_fractions(const md_setup *setup, md_error *error) {
    const md_system *system = &setup->system;
    bool small = md_cell_periodic_count(&system->cell) > 0;
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < system->count && small; i++)
            small = fabs(system->position[c][i]) < 1.1;
    for (int i = 0; i < system->count && small; i++)
        for (int j = 0; j < i; j++) {
            double d[3];
            for (int c = 0; c < 3; c++)
                d[c] = system->position[c][j] - system->position[c][i];
            if (md_norm(d) < shortest_bond(system, i, j))
                return MD_REFUSE(
                    error,
                    "%s: the coordinates look fractional, since none is much over 1 and the atoms "
                    "overlap. Give them in angstrom",
                    source_of(setup));
        }
    return MD_OK;
}

md_status md_refuse_close_atoms(const md_setup *setup, const int64_t *lines, md_error *error) {
    md_overlap overlap;
    MD_TRY(refuse_fractions(setup, error));
    MD_TRY(md_overlap_find(&setup->system, MD_MIN_DISTANCE, &overlap, error));
    if (!overlap.found)
        return MD_OK;
    char here[32] = "", there[48] = "";
    if (lines) {
        snprintf(here, sizeof here, ":%" PRId64, lines[overlap.atom[1]]);
        snprintf(there, sizeof there, " of line %" PRId64, lines[overlap.atom[0]]);
    }
    return MD_REFUSE(
        error,
        "%s%s: atom %d overlaps %satom %d%s: they are %.3g angstrom apart, under the "
        "limit of %g. %s",
        source_of(setup), here, overlap.atom[1], overlap.across_cell ? "a periodic image of " : "",
        overlap.atom[0], there, overlap.distance, MD_MIN_DISTANCE,
        overlap.across_cell ? "Atoms are too close across the periodic boundary: is the cell too "
                              "short, or is an atom on its edge listed twice? If the cell is only "
                              "a placeholder, set structure.periodic"
                            : "Is an atom listed twice, or are the coordinates not in angstrom?");
}
