/* The interlayer force, such as ILP. It acts between atoms of different layers:
 *
 *   E = sum over i, and over j of other layers, of Tap(r) e_ij(r, rho)
 *
 * The taper falls from 1 at r = 0 to 0 at the cutoff, and rho is the distance of j from the line
 * through i along i's normal. The normal follows from up to three neighbours in i's own layer.
 *
 * e_ij has a radial part and a transverse part, which is all that depends on rho. Each atom of a
 * pair owns half of both radial parts, and the transverse part that has its normal.
 *
 * A force NAME of this kind has the folder NAME, in which NAME.c defines `const md_interlayer_force
 * md_NAME_force`. The fast backends have one formula for all of them, in interlayer_formula.h. */
#ifndef MD_FORCES_INTERLAYER_H
#define MD_FORCES_INTERLAYER_H

#include "forces/force.h"
#include "neighbors/pair_cutoffs.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MD_MAX_INTERLAYER_PARAMETERS = 9, MD_NORMAL_NEIGHBORS = 3 };

/* In square angstrom. Neighbours whose cross product is shorter lie on one line. */
#define MD_SHORTEST_NORMAL 1e-5

/* A parameter file's entry for an ordered pair of elements, in eV and angstrom. */
typedef struct {
    int atomic_number[2];
    double parameter[MD_MAX_INTERLAYER_PARAMETERS];
    double normal_cutoff; /* within which the second element defines the normal of the first */
} md_interlayer_entry;

/* e_ij before the taper, and its derivatives. */
typedef struct {
    double radial, radial_by_r;
    double transverse, transverse_by_r, transverse_by_rho2;
} md_interlayer_energy;

/* The form that the fast backends evaluate. With y = rho^2 / delta^2,
 *
 *   e_ij = exp(log_repulsion - decay r) [radial + exp(-y) sum over k of transverse[k] y^k]
 *          - dispersion / r^6 / [1 + exp(log_damping - damping_decay r)]
 *          + charges / (r^3 + shielding)^(1/3)
 *
 * A force with no damping has a log_damping of minus infinity. */
typedef struct {
    double log_repulsion, decay, radial, transverse[3], delta;
    double dispersion, log_damping, damping_decay;
    double charges, shielding; /* the same for both orders of a pair */
} md_interlayer_shape;

typedef struct {
    const char *name;
    bool is_energy; /* so that the file scales it, and it may have any sign. Others are above 0 */
} md_interlayer_column;

typedef struct {
    const char *name, *title;     /* as a config key, and as a message writes it */
    const char *lammps_style;     /* whose files it reads */
    const md_named_text *builtin; /* parameter files that are part of the program */

    /* The numbers of an entry in a file, up to the scale S and the normal's cutoff. */
    int column_count;
    md_interlayer_column column[MD_MAX_INTERLAYER_PARAMETERS];

    md_interlayer_shape (*shape)(const md_interlayer_entry *entry);

    /* The function of reference.c, which computes e_ij independently. */
    md_interlayer_energy (*reference)(const md_interlayer_entry *entry, double r, double rho2);
} md_interlayer_force;

#define MD_INTERLAYER_ID(name) MD_INTERLAYER_##name,
enum { MD_INTERLAYER_FORCES(MD_INTERLAYER_ID) MD_INTERLAYER_FORCE_COUNT };

extern const md_interlayer_force *const md_interlayer_forces[MD_INTERLAYER_FORCE_COUNT];

/* An interlayer force with its parameters for the elements of one system. All zeros mean none. */
typedef struct {
    const md_interlayer_force *force;
    unsigned species; /* a bit for each species that it acts on. It ignores the others */
    int every;        /* steps from one impulse to the next */
    double cutoff;
    double normal_cutoff;    /* the longest of the entries', which is at most the cutoff */
    md_pair_cutoffs cutoffs; /* within a layer, these are the cutoffs of the normals */
    md_interlayer_entry (*entry)[MD_MAX_ELEMENTS]; /* [species][other species] */
    char *text;                                    /* of the parameter file */
    uint32_t checksum;                             /* of the entries */
} md_interlayer;

/* Takes the entries of the species whose bits are in `wanted`. The file may lack those that are
 * also in `optional`. Destroy the result after a failure too. */
md_status md_interlayer_load(md_interlayer *interlayer, const md_interlayer_settings *keys,
                             const md_elements *elements, unsigned wanted, unsigned optional,
                             md_error *error);
void md_interlayer_destroy(md_interlayer *interlayer);

static inline bool md_interlayer_sees(const md_interlayer *interlayer, int species) {
    return interlayer->species >> species & 1;
}

/* ---- Normals, for the checks of the input and for the reference backend ---- */

/* Whether atom j, at the vector d from atom i, is one of the neighbours that define i's normal. */
bool md_interlayer_defines_normal(const md_interlayer *interlayer, const md_system *system, int i,
                                  int j, const double d[3]);

/* Sets a vector along the normal, from the vectors v to those neighbours. With under two it is the
 * z axis. Returns false if there are too many, or if they lie on one line. */
bool md_interlayer_find_normal(double v[MD_NORMAL_NEIGHBORS][3], int count, double product[3]);

/* Sets the message for an atom that has no normal. */
void md_interlayer_explain_normal(int atom, int neighbors, md_error *error);

#ifdef __cplusplus
}
#endif

#endif
