/* A hydrogen lies in the plane of its atom's bonds, where the missing neighbour would be. Where
 * hydrogens crowd each other, as in a vacancy, they tilt out of that plane. */
#include "structure/passivate.h"

#include "base/memory.h"
#include "model/elements.h"
#include "structure/bonds.h"
#include "structure/edit.h"
#include "structure/hydrogen_bond.h"

/* Two bonds at an angle of more than 165 degrees belong to a chain of sp carbon, not to an edge. */
static const double STRAIGHT_COSINE = -0.966;

/* A hydrogen takes the tilt of least cost. That is the sum of the squared depths, in angstrom, to
 * which other atoms lie within its cutoff, plus TILT_COST times the squared tilt, in radians. */
static const double TILT_STEP = M_PI / 18, TILT_COST = 0.03;

/* In angstrom. A hydrogen that has to tilt anyway keeps this much further from other atoms, since
 * AIREBO's Lennard-Jones term is still over 1 eV at the cutoff. */
static const double CLEARANCE = 0.5;

enum { MOST_TILT_STEPS = 8, MOST_SWEEPS = 20 };

typedef struct {
    int atom;                      /* that the hydrogen is bonded to */
    double in_plane[3], normal[3]; /* unit vectors: of its bond before any tilt, and of the plane */
    double length;
    int tilt; /* in steps of TILT_STEP */
    bool must_tilt, left_out;
} site;

typedef struct {
    const md_system *system;
    const md_potential *potential;
    int hydrogen; /* its species in the bonded force */
    md_bonds bonds;
    double length[MD_MAX_ELEMENTS]; /* of each species' bond to hydrogen; 0 until it is needed */
    md_host_bins nearby;            /* reaches every atom whose hydrogens may meet an atom's own */
    site *sites;
    size_t count, capacity;
    size_t *first; /* [atom + 1]: atom i has sites[first[i] .. first[i + 1]) */
} edges;

static void normalize(double v[3]) {
    double length = md_norm(v);
    for (int c = 0; c < 3; c++)
        v[c] /= length;
}

/* The plane of an atom with one bond is that of its neighbour's bonds. A chain has no plane, so it
 * takes the one nearest to xy. */
static void find_plane_of_neighbor(const md_bonds *bonds, const md_search *bond, double normal[3]) {
    for (md_search next = md_search_begin(&bonds->host.bins, bond->atom);
         md_bonds_next(bonds, &next);) {
        md_cross(bond->d, next.d, normal);
        if (md_norm(normal) > 0.25 * md_norm(bond->d) * md_norm(next.d))
            return;
    }
    bool upright = fabs(bond->d[2]) > 0.9 * md_norm(bond->d);
    double aside[3];
    md_cross((double[]){upright, 0, !upright}, bond->d, aside);
    md_cross(bond->d, aside, normal);
}

static md_status add_site(edges *e, const md_search *bond, site added, md_error *error) {
    const uint8_t *species = e->system->species;
    double *length = &e->length[species[added.atom]];
    if (*length == 0)
        MD_TRY(md_hydrogen_bond_length(e->potential, species[added.atom], species[bond->atom],
                                       md_norm(bond->d), length, error));
    added.length = *length;
    normalize(added.in_plane);
    normalize(added.normal);
    MD_TRY(MD_RESERVE(e->sites, e->capacity, e->count + 1, error));
    e->sites[e->count++] = added;
    return MD_OK;
}

static md_status add_one_site(edges *e, const md_search bond[2], md_error *error) {
    site added = {.atom = bond[0].centre};
    double lengths[2] = {md_norm(bond[0].d), md_norm(bond[1].d)};
    md_cross(bond[0].d, bond[1].d, added.normal);
    if (md_dot(bond[0].d, bond[1].d) < STRAIGHT_COSINE * lengths[0] * lengths[1] ||
        md_norm(added.normal) == 0)
        return MD_OK;
    for (int c = 0; c < 3; c++)
        added.in_plane[c] = -bond[0].d[c] / lengths[0] - bond[1].d[c] / lengths[1];
    return add_site(e, &bond[lengths[1] > lengths[0]], added, error);
}

static md_status add_two_sites(edges *e, const md_search *bond, md_error *error) {
    site added = {.atom = bond->centre};
    double aside[3];
    find_plane_of_neighbor(&e->bonds, bond, added.normal);
    normalize(added.normal);
    md_cross(added.normal, bond->d, aside);
    for (int side = -1; side <= 1; side += 2) {
        for (int c = 0; c < 3; c++)
            added.in_plane[c] = side * sqrt(3) * aside[c] - bond->d[c];
        MD_TRY(add_site(e, bond, added, error));
    }
    return MD_OK;
}

static md_status find_sites(edges *e, md_error *error) {
    for (int i = 0; i < e->system->count; i++) {
        md_search bond[2];
        int count = 0;
        for (md_search next = md_search_begin(&e->bonds.host.bins, i);
             e->system->species[i] != e->hydrogen && md_bonds_next(&e->bonds, &next); count++)
            bond[count > 0] = next;
        if (count == 1)
            MD_TRY(add_two_sites(e, bond, error));
        if (count == 2)
            MD_TRY(add_one_site(e, bond, error));
        e->first[i + 1] = e->count;
    }
    return MD_OK;
}

/* The vector from the site's atom to its hydrogen. */
static void bond_of(const site *s, int tilt, double d[3]) {
    double along = s->length * cos(tilt * TILT_STEP), up = s->length * sin(tilt * TILT_STEP);
    for (int c = 0; c < 3; c++)
        d[c] = along * s->in_plane[c] + up * s->normal[c];
}

/* How crowded a hydrogen would be at each tilt, from the most negative. */
enum { TILTS = 2 * MOST_TILT_STEPS + 1 };

typedef struct {
    double place[TILTS][3], cost[TILTS];
    bool bonds_twice[TILTS];
} crowding;

/* Adds an atom that lies at d from the site's atom. */
static void add_atom(const edges *e, crowding *crowd, int species, const double d[3],
                     double clearance) {
    const md_bonded *bonded = &e->potential->bonded;
    md_switching_region region = md_bonded_switching_region(
        bonded, e->hydrogen, md_bonded_sees(bonded, species) ? species : e->hydrogen);
    for (int t = 0; t < TILTS; t++) {
        const double *place = crowd->place[t];
        double r = md_norm((double[]){d[0] - place[0], d[1] - place[1], d[2] - place[2]});
        crowd->cost[t] += pow(fmax(region.middle + region.half_width + clearance - r, 0), 2);
        crowd->bonds_twice[t] |= r < region.middle;
    }
}

/* Adds the hydrogens, other than that of `own`, of an atom that lies at d. */
static void add_hydrogens(const edges *e, crowding *crowd, int atom, const double d[3],
                          double clearance, const site *own) {
    for (const site *s = e->sites + e->first[atom]; s < e->sites + e->first[atom + 1]; s++) {
        double bond[3];
        bond_of(s, s->tilt, bond);
        if (s != own && !s->left_out)
            add_atom(e, crowd, e->hydrogen,
                     (double[]){d[0] + bond[0], d[1] + bond[1], d[2] + bond[2]}, clearance);
    }
}

static crowding crowding_of(const edges *e, const site *s) {
    crowding crowd = {0};
    for (int t = 0; t < TILTS; t++) {
        bond_of(s, t - MOST_TILT_STEPS, crowd.place[t]);
        crowd.cost[t] = TILT_COST * pow((t - MOST_TILT_STEPS) * TILT_STEP, 2);
    }
    add_hydrogens(e, &crowd, s->atom, (double[]){0, 0, 0}, 0, s);
    const md_bins *bins = &e->nearby.bins;
    for (md_search near = md_search_begin(bins, s->atom); md_search_next(bins, &near);) {
        bool is_neighbor = md_norm(near.d) < e->potential->bonded.cutoff;
        double clearance = s->must_tilt && !is_neighbor ? CLEARANCE : 0;
        add_atom(e, &crowd, e->system->species[near.atom], near.d, clearance);
        add_hydrogens(e, &crowd, near.atom, near.d, clearance, NULL);
    }
    return crowd;
}

/* Returns whether any tilt has changed. Rounding must not decide between up and down. */
static bool sweep(edges *e) {
    bool changed = false;
    for (site *s = e->sites; s < e->sites + e->count; s++) {
        crowding crowd = crowding_of(e, s);
        int best = s->tilt + MOST_TILT_STEPS;
        for (int t = 0; t < TILTS; t++)
            best = crowd.cost[t] < crowd.cost[best] - 1e-6 ? t : best;
        changed |= s->tilt != best - MOST_TILT_STEPS;
        s->tilt = best - MOST_TILT_STEPS;
    }
    return changed;
}

/* Returns the number of hydrogens that find room. */
static int64_t spread_out(edges *e) {
    for (site *s = e->sites; s < e->sites + e->count; s++)
        s->must_tilt = crowding_of(e, s).bonds_twice[MOST_TILT_STEPS];
    for (int k = 0; k < MOST_SWEEPS && sweep(e); k++)
        continue;
    int64_t kept = 0;
    for (site *s = e->sites; s < e->sites + e->count; s++) {
        s->left_out = crowding_of(e, s).bonds_twice[s->tilt + MOST_TILT_STEPS];
        kept += !s->left_out;
    }
    return kept;
}

static md_status append_hydrogens(md_system *system, const edges *e, int64_t count,
                                  md_error *error) {
    int i = system->count;
    MD_TRY(md_edit_append(system, count, error));
    for (const site *s = e->sites; s < e->sites + e->count; s++) {
        if (s->left_out)
            continue;
        double bond[3];
        bond_of(s, s->tilt, bond);
        md_edit_copy_atom(system, i, system, s->atom);
        for (int c = 0; c < 3; c++)
            system->position[c][i] += bond[c];
        MD_TRY(md_system_set_element(system, i++, MD_HYDROGEN, error));
    }
    return MD_OK;
}

static md_status passivate(edges *e, md_system *system, const md_options *options,
                           md_error *error) {
    const md_bonded *bonded = &e->potential->bonded;
    MD_TRY(md_bonds_create(&e->bonds, system, bonded, 0, error));
    MD_TRY(MD_ALLOCATE(e->first, (size_t)system->count + 1, error));
    MD_TRY(find_sites(e, error));
    if (e->count == 0)
        return MD_OK;
    double longest = 0;
    for (int k = 0; k < system->elements.count; k++)
        longest = fmax(longest, e->length[k]);
    MD_TRY(
        md_host_bins_within(&e->nearby, system, bonded->cutoff + CLEARANCE + 2 * longest, error));
    int64_t kept = spread_out(e);
    if ((size_t)kept < e->count)
        md_warn(options,
                "structure.passivate leaves %zu of the %zu free bonds without hydrogen, since it "
                "would bond to a second atom there",
                e->count - (size_t)kept, e->count);
    return append_hydrogens(system, e, kept, error);
}

static md_status load_with_hydrogen(md_setup *setup, const md_config *config, md_error *error) {
    const md_potential_settings *keys = &setup->settings.potential;
    md_elements elements = setup->system.elements;
    if (md_elements_find(&elements, MD_HYDROGEN) < 0) {
        if (elements.count == MD_MAX_ELEMENTS)
            return MD_REFUSE(error, "hydrogen is over the limit of %d elements", MD_MAX_ELEMENTS);
        elements.number[elements.count++] = MD_HYDROGEN;
    }
    if (md_potential_load_bonded(&setup->potential, keys, &elements, config, error) == MD_OK &&
        md_bonded_sees(&setup->potential.bonded, md_elements_find(&elements, MD_HYDROGEN)))
        return MD_OK;
    return MD_REFUSE(error,
                     "the %s potential \"%s\" has no hydrogen. Use potential.rebo = "
                     "\"brenner-2002\" or potential.airebo = \"stuart-2000\"",
                     md_bonded_forces[keys->bonded]->title, keys->source[keys->bonded]);
}

md_status md_passivate(md_setup *setup, const md_config *config, const md_options *options,
                       md_error *error) {
    /* An element other than hydrogen that the potential lacks is the potential's error. */
    MD_TRY(md_potential_load_bonded(&setup->potential, &setup->settings.potential,
                                    &setup->system.elements, config, error));
    edges e = {.system = &setup->system, .potential = &setup->potential};
    md_status status = load_with_hydrogen(setup, config, error);
    e.hydrogen = md_elements_find(&setup->potential.bonded.elements, MD_HYDROGEN);
    if (status == MD_OK)
        status = passivate(&e, &setup->system, options, error);
    md_bonds_destroy(&e.bonds);
    md_host_bins_destroy(&e.nearby);
    free(e.sites);
    free(e.first);
    return md_config_locate_error(config, "structure.passivate", status, error);
}
