/* What acts on the atoms besides their bonds, during one stage.
 *
 * A plain protocol has only a timestep, and its step is velocity Verlet. A driven step is
 *
 *   kick, drift, force, kick, Langevin baths, a sum over all atoms, control, rescale.
 *
 * The backends do what concerns single atoms. All that has only a few numbers, such as a thermostat
 * or the cell, is in control.h, which turns each step's sums into the next orders. */
#ifndef MD_INTEGRATE_INTEGRATOR_H
#define MD_INTEGRATE_INTEGRATOR_H

#include "base/limits.h"
#include "base/matrix.h"
#include "integrate/samples.h"
#include "model/cell.h"
#include "model/stage.h"

#include <stdint.h>

/* Each atom has a role: the index of its bath, or one of these. A held atom keeps its velocity. */
enum { MD_ROLE_FREE = MD_MAX_BATHS, MD_ROLE_HELD, MD_ROLES };

typedef enum { MD_NOSE_HOOVER, MD_BUSSI, MD_LANGEVIN } md_thermostat;

typedef struct {
    md_thermostat thermostat;
    double temperature[2]; /* at the first step and the last */
    double time, freedoms;
} md_bath;

/* A mode of the cell is a velocity gradient u (x) w, with unit vectors in the periodic span. */
enum { MD_MAX_MODES = 6 };

typedef struct {
    int count; /* of free modes. The rest are zero */
    md_matrix mode[MD_MAX_MODES];
    double pull[MD_MAX_MODES]; /* the stress target times the first volume, in eV */
    double inertia;            /* of each, in eV fs^2 */
    double friction;           /* per fs */

    md_matrix load;   /* the mode that is driven */
    double load_rate; /* its engineering strain per fs, or 0 */
} md_cell_rule;

/* A sphere that moves down along z. An atom at depth d within it has the energy stiffness d^3 / 3.
 */
typedef struct {
    double radius; /* 0 if there is none */
    double stiffness, speed;
    double start[3];
    md_cell cell;
    md_axes axes;
} md_indenter;

/* What a driven step can sum over the atoms. Masses are in eV fs^2 / angstrom^2. */
typedef enum {
    MD_TERM_BATH, /* for each: its atoms' kinetic energy, or what Langevin noise just gave them */
    MD_TERM_MOMENTUM = MD_TERM_BATH + MD_MAX_BATHS,
    MD_TERM_PRESSURE = MD_TERM_MOMENTUM + 3, /* virial + m v v, in Voigt's order */
    MD_TERM_POWER = MD_TERM_PRESSURE + 6,    /* of what moves the held atoms */
    MD_TERM_INDENTER_LOAD,
    MD_TERM_INDENTER_ENERGY,
    MD_TERM_FIRE_SPEED, /* m v.v, m a.a and m a.v, with v and a in the turn's gauges */
    MD_TERM_FIRE_PULL,
    MD_TERM_FIRE_POWER,
    MD_TERM_UNSETTLED, /* atoms with a force above the tolerance */
    MD_TERM_DRIVE,
    MD_TERM_CURRENT = MD_TERM_DRIVE + 3, /* W.v: all of it, then the part from v along the normal */
    MD_TERMS = MD_TERM_CURRENT + 6
} md_term;

typedef struct {
    double timestep;           /* when minimising, the first one */
    int64_t first_step, steps; /* over which temperatures ramp */
    uint64_t seed;
    double atoms, mass;

    int bath_count;
    md_bath bath[MD_MAX_BATHS];
    bool stills_momentum; /* for a Langevin bath on the whole system */
    bool holds_atoms;
    md_cell_rule cell;
    md_indenter indenter;
    double tolerance; /* if above 0, FIRE minimises until no force is larger */

    /* For heat transport. */
    unsigned current_roles; /* a bit for each role whose heat current is summed */
    double normal[3];

    double drive[3];    /* the force on atom i is drive . W_i, less its mean */
    double drive_share; /* 1 over the atoms that are not held */
    md_tap tap;         /* needs current_roles */
} md_protocol;

MD_INLINE bool md_protocol_deforms(const md_protocol *p) {
    return p->cell.count > 0 || p->cell.load_rate != 0;
}

MD_INLINE bool md_protocol_minimizes(const md_protocol *p) {
    return p->tolerance > 0;
}

/* Which parts of a driven step a protocol needs. */
typedef struct {
    int baths;
    bool langevin, still_centre, held_atoms, indenter, minimizer, moving_cell, current, drive, tap;
} md_traits;

MD_INLINE md_traits md_protocol_traits(const md_protocol *p) {
    md_traits has = {p->bath_count,
                     false,
                     p->stills_momentum,
                     p->holds_atoms,
                     p->indenter.radius > 0,
                     md_protocol_minimizes(p),
                     md_protocol_deforms(p),
                     p->current_roles != 0,
                     md_dot(p->drive, p->drive) > 0,
                     p->tap.count > 0};
    for (int b = 0; b < p->bath_count; b++)
        has.langevin |= p->bath[b].thermostat == MD_LANGEVIN;
    return has;
}

MD_INLINE bool md_traits_need_virial(md_traits has) {
    return has.moving_cell || has.current;
}

MD_INLINE uint32_t md_term_bits(bool wanted, md_term first, int count) {
    return wanted ? ((1U << count) - 1) << first : 0;
}

/* A bit for each term that a step sums. */
MD_INLINE uint32_t md_traits_terms(md_traits has) {
    return md_term_bits(true, MD_TERM_BATH, has.baths) |
           md_term_bits(has.still_centre, MD_TERM_MOMENTUM, 3) |
           md_term_bits(has.moving_cell, MD_TERM_PRESSURE, 6) |
           md_term_bits(has.held_atoms, MD_TERM_POWER, 1) |
           md_term_bits(has.indenter, MD_TERM_INDENTER_LOAD, 2) |
           md_term_bits(has.minimizer, MD_TERM_FIRE_SPEED, 4) |
           md_term_bits(has.drive, MD_TERM_DRIVE, 3) |
           md_term_bits(has.current, MD_TERM_CURRENT, 6);
}

MD_INLINE bool md_protocol_is_driven(const md_protocol *p) {
    return md_traits_terms(md_protocol_traits(p)) != 0;
}

#endif
