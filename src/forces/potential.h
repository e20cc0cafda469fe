/* All the forces of the config's `potential` group, for one system. The rest of the program gets
 * its ranges and bond lengths from here, and need not know which forces run. */
#ifndef MD_FORCES_POTENTIAL_H
#define MD_FORCES_POTENTIAL_H

#include "forces/external.h"
#include "forces/interlayer.h"
#include "forces/pair_terms.h"

typedef struct {
    md_bonded bonded;
    md_interlayer interlayer;
    md_pair_terms pairs;
    md_walls walls;
} md_potential;

/* Loads the bonded force alone, which the builders need before there is a system. The potential
 * starts as zeros, and may be loaded again for other elements. Destroy it after a failure too. */
md_status md_potential_load_bonded(md_potential *potential, const md_potential_settings *keys,
                                   const md_elements *elements, const md_config *config,
                                   md_error *error);

/* Loads all of the forces, for the finished system. */
md_status md_potential_load(md_potential *potential, const md_potential_settings *keys,
                            const md_system *system, const md_config *config, md_error *error);
void md_potential_destroy(md_potential *potential);

/* Warns of elements that do not interact, and of pairs that the system has no atoms for. */
void md_potential_warn_of_omissions(const md_potential *potential,
                                    const md_potential_settings *keys, const md_system *system,
                                    const md_options *options);

/* The distance within which the builders take two atoms to be bonded. */
double md_potential_bond_range(const md_potential *potential);

/* The length at which a bond ends with no switching region, so that the energy jumps; or 0. */
double md_potential_abrupt_cutoff(const md_potential *potential);

/* The least width in angstrom over which a cutoff function switches a bond off, or infinity. */
double md_potential_narrowest_switching(const md_potential *potential);

/* The widest gap across which the atoms still hold together. Any wider one is a vacuum. */
double md_potential_widest_gap(const md_potential *potential);

/* The greatest distance at which moving one atom changes the force on another. */
double md_potential_force_constant_range(const md_potential *potential);

/* Whether atoms that the bonded force acts on attract each other from afar, as the layers of a
 * stack must. */
bool md_potential_binds_layers(const md_potential *potential);

static inline bool md_potential_has_interlayer(const md_potential *potential) {
    return potential->interlayer.force != NULL;
}

/* Whether the bonded force leaves out the atoms of other layers. Its lists then do not hold them.
 */
static inline bool md_potential_bonds_within_layers(const md_potential *potential) {
    return md_potential_has_interlayer(potential);
}

/* Whether any force depends on the layer ids. */
static inline bool md_potential_uses_layers(const md_potential *potential) {
    return md_potential_has_interlayer(potential) || potential->pairs.uses_layers;
}

static inline bool md_potential_conserves_momentum(const md_potential *potential) {
    return potential->walls.count == 0;
}

#endif
