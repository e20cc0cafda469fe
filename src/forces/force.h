/* The interface that every force implements. A force has a folder here and a line in table.def, and
 * is of one of five kinds:
 *
 *   bonded      A many-body potential. A run has exactly one.
 *   interlayer  An energy between atoms of different layers, which also depends on their normals.
 *               interlayer.h has its interface.
 *   pair        An energy V(r) between two atoms a distance r apart.
 *   wall        An energy V(r) of one atom a distance r from a fixed plane.
 *   sphere      An energy V(r) of one atom a distance r from a point that a stage moves.
 *
 * The last three kinds are radial forces, which supply only V(r) and its derivative. The backends
 * supply the geometry, neighbour lists, virial and heat current, and shift each energy to zero at
 * its cutoff. A radial force NAME has four files, of which lj/ is a short example:
 *
 *   NAME.h       gives the equation, and names the indices of the parameters
 *   NAME.c       lists the config keys, and defines `const md_radial_force md_NAME_force`
 *   formula.h    defines md_NAME_formula, which the cpu and cuda backends compile
 *   reference.c  computes the same V(r) independently, for the reference backend
 *
 * The formula takes r in angstrom, returns V in eV, and sets *derivative to dV/dr. It is C that
 * nvcc also compiles:
 *
 *   MD_INLINE md_real md_NAME_formula(const md_real *coefficient, md_real r, md_real *derivative);
 *
 * The formula of a wall or a sphere has double in place of md_real, and its coefficients are its
 * parameters. */
#ifndef MD_FORCES_FORCE_H
#define MD_FORCES_FORCE_H

#include "base/named_text.h"
#include "config/config.h"
#include "force_table.h"
#include "model/system.h"
#include "neighbors/list.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Pair forces and the interlayer force have neighbour lists of their own. A backend sums their
 * force, energy and virial on each atom into an array with these indices, and the step adds that to
 * the bonded force's. */
enum { MD_ADDED_FORCE = 0, MD_ADDED_ENERGY = 3, MD_ADDED_VIRIAL = 4, MD_ADDED_VALUES = 13 };

/* ---- Radial forces ---- */

/* A term is one use of a force, with the parameters that the config gave it: for one pair of
 * elements, one wall or one sphere. */
typedef struct {
    int force; /* an MD_FORCE_* */
    double parameter[MD_MAX_FORCE_PARAMETERS];
    int atomic_number[2]; /* of a pair */
} md_force_term;

enum { MD_MAX_FORCE_COEFFICIENTS = 12 };

typedef struct {
    const char *name;
    int cutoff; /* the index of the parameter that is the cutoff */

    /* Optional. Refuses parameters that are each in range, but do not go together. */
    md_status (*check)(const double *parameter, const md_config_group *section, md_error *error);

    /* Optional, for a pair force. Derives the formula's coefficients from the parameters. Without
     * this function, the coefficients are the parameters. */
    void (*derive)(const md_force_term *term, double *coefficient);

    /* The function of reference.c. It returns V, not shifted, and sets *derivative to dV/dr. */
    double (*reference)(const md_force_term *term, double r, double *derivative);
} md_radial_force;

/* A pair force or a wall lists its config keys in a table `md_NAME_keys`, with one MD_FORCE_KEY for
 * each parameter. A config must give all of them. */
#define MD_FORCE_KEY(name, index, range)                                                           \
    { name, MD_KEY_REAL, .offset = (index) * sizeof(double), range }

#define MD_RADIAL_FORCES(X) MD_PAIR_FORCES(X) MD_WALL_FORCES(X) MD_SPHERE_FORCES(X)

/* These numbers change with table.def, so files store a force by its name. */
#define MD_FORCE_ID(name) MD_FORCE_##name,
enum { MD_NO_FORCE, MD_RADIAL_FORCES(MD_FORCE_ID) MD_RADIAL_FORCE_END };

/* Expands to one case of a function that chooses a formula by `force`, and that passes on its
 * arguments `coefficient`, `r` and `derivative`. */
#define MD_CALL_FORMULA(name)                                                                      \
    if (force == MD_FORCE_##name)                                                                  \
        return md_##name##_formula(coefficient, r, derivative);

extern const md_radial_force *const md_radial_forces[MD_RADIAL_FORCE_END];

static inline double md_force_term_cutoff(const md_force_term *term) {
    return term->parameter[md_radial_forces[term->force]->cutoff];
}

/* ---- Bonded forces ---- */

/* A bond fades out between middle - half_width and middle + half_width. */
typedef struct {
    double middle, half_width;
} md_switching_region;

/* A bond from the central atom i to its neighbour j, on the reference backend. */
typedef struct {
    int atom, species;  /* of j */
    double d[3], r;     /* r_ij = r_j - r_i, and its length */
    double gradient[3]; /* out: dU_i / dr_ij */
} md_reference_bond;

/* Arrays with an entry for each atom, which a force adds to on the reference backend. A term is
 * added only if one of the first `owners` atoms has a share of its energy. */
typedef struct {
    int owners;
    double *energy, (*force)[3], (*virial)[3][3];
} md_reference_sums;

typedef struct md_bonded_force md_bonded_force;

/* A bonded force with its parameters for the elements of one system. */
typedef struct {
    const md_bonded_force *force;
    md_elements elements;
    unsigned species; /* a bit for each species that it acts on. It ignores the others */
    double cutoff;    /* the longest bond */
    double range;     /* the longest distance at which two atoms interact; at least the cutoff */
    double force_constant_range; /* the longest at which moving one atom changes another's force */
    const char *text;            /* of the parameter file, with its citation */
    uint32_t checksum;           /* of the parameters as they were read */
    const char *warning;         /* about the parameter file, or NULL */
    void *parameters;
} md_bonded;

struct md_bonded_force {
    const char *name, *title;     /* as a config key, and as a message writes it */
    const md_named_text *builtin; /* parameter sets that need no file; the first is the default */

    /* Fills in all of `bonded` but `force` and `elements`. `source` is a built-in name or a path.
     * `labels` is potential.labels, or NULL. The file may lack the species whose bits are in
     * `optional`. Destroy the result after a failure too. */
    md_status (*load)(md_bonded *bonded, const char *source, const char *labels, unsigned optional,
                      md_error *error);
    void (*destroy)(md_bonded *bonded);

    md_switching_region (*switching_region)(const md_bonded *bonded, int species, int other);

    /* Moves the start of a switching region up to `inner`, for each region that contains `inner`.
     * NULL if the regions only say which atoms count as bonded, and the energy has none. */
    md_status (*raise_inner_cutoff)(md_bonded *bonded, double inner, md_error *error);

    /* The width to which studies of fracture narrow a switching region in that way. */
    double fracture_width;

    /* Returns the relaxed bond length of a flat honeycomb of the first species and the last, or
     * NaN. */
    double (*honeycomb_bond)(const md_bonded *bonded);

    /* A force has one of the next two. If an atom's energy U_i depends on its own bonds alone, this
     * returns U_i for an atom of this species, and sets the gradients of its bonds. */
    double (*reference)(const md_bonded *bonded, int species, md_reference_bond *bonds, int count);

    /* Any other force takes the whole system, with a list of at least the pairs within `range`. */
    md_status (*reference_system)(const md_bonded *bonded, const md_system *system,
                                  const md_list *list, const md_reference_sums *sums,
                                  md_error *error);
};

#define MD_BONDED_ID(name) MD_BONDED_##name,
enum { MD_BONDED_FORCES(MD_BONDED_ID) MD_BONDED_FORCE_COUNT };

extern const md_bonded_force *const md_bonded_forces[MD_BONDED_FORCE_COUNT];

/* Returns the force's MD_BONDED_*. */
static inline int md_bonded_id(const md_bonded *bonded) {
    int id = 0;
    while (md_bonded_forces[id] != bonded->force)
        id++;
    return id;
}

static inline bool md_bonded_sees(const md_bonded *bonded, int species) {
    return bonded->species >> species & 1;
}

/* For the `load` of a force whose files have no labels. */
static inline md_status md_bonded_refuse_labels(const md_bonded *bonded, const char *labels,
                                                md_error *error) {
    if (!labels)
        return MD_OK;
    return MD_REFUSE(error,
                     "potential.labels chooses among the sets of a Tersoff file, and %s "
                     "has none. Remove that key",
                     bonded->force->title);
}

static inline md_switching_region md_bonded_switching_region(const md_bonded *bonded, int species,
                                                             int other) {
    return bonded->force->switching_region(bonded, species, other);
}

#ifdef __cplusplus
}
#endif

#endif
