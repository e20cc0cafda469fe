#include "stage/fast_atoms.h"

#include "base/units.h"
#include "model/elements.h"

/* In angstrom. The repulsion between two nuclei changes by a large factor over this distance. */
static const double LONGEST_SAFE_MOVE = 0.2;

/* A drift of the whole system makes no collision, so speeds count from that of the centre of
 * mass. */
static int find_fastest(const md_system *system, const double drift[3], double *speed) {
    int fastest = 0;
    double most = 0;
    for (int i = 0; i < system->count; i++) {
        double v[3];
        for (int c = 0; c < 3; c++)
            v[c] = system->velocity[c][i] - drift[c];
        fastest = md_dot(v, v) > most ? i : fastest;
        most = fmax(most, md_dot(v, v));
    }
    *speed = sqrt(most);
    return fastest;
}

/* No collision gives an atom more than twice the speed of the fastest, so the velocities are looked
 * at only when they have been set, or the timestep has grown. */
md_status md_fast_atoms_check(md_fast_atom_watch *watch, const md_stage *stage, md_backend *backend,
                              md_system *system, bool is_current, const md_options *options,
                              md_error *error) {
    watch->safe_timestep = is_current ? 0 : watch->safe_timestep;
    if (watch->warned || stage->steps == 0 || md_stage_minimizes(stage) || md_stage_adapts(stage) ||
        stage->timestep <= watch->safe_timestep)
        return MD_OK;
    if (!is_current)
        MD_TRY(md_backend_fetch_system(backend, system, error));
    double drift[3], mass = md_system_total_mass(system), speed = 0;
    for (int c = 0; c < 3; c++)
        drift[c] = backend->totals.momentum[c] / mass;
    int atom = find_fastest(system, drift, &speed);
    watch->safe_timestep = stage->timestep;
    watch->warned = speed * stage->timestep > LONGEST_SAFE_MOVE;
    if (watch->warned)
        md_warn(options,
                "stage \"%s\": atom %d (%s, %.3g eV) moves %.2g angstrom in each step of %g fs, so "
                "it can jump a collision. Set adaptive = true in the stage, or take a much shorter "
                "timestep",
                stage->name, atom,
                md_element_symbol(system->elements.number[system->species[atom]]),
                system->mass[atom] * speed * speed / 2 / MD_ACCELERATION_UNIT,
                speed * stage->timestep, stage->timestep);
    return MD_OK;
}
