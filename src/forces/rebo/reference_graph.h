/* The geometry that the reference implementations of REBO and AIREBO work on: every atom's bonds,
 * and the way from a derivative of the energy to forces and virials.
 *
 * Each term of the energy belongs to a pair of atoms i and j, half to each. Positions are taken
 * from the pair's midpoint, so that an atom at x which the term e depends on gets the virial
 * -x (x) de/dx. The heat current is then right for that split of the energy. */
#ifndef MD_FORCES_REBO_REFERENCE_GRAPH_H
#define MD_FORCES_REBO_REFERENCE_GRAPH_H

#include "base/vector.h"
#include "forces/force.h"
#include "forces/rebo/parameters.h"

typedef struct {
    double value, slope;
} md_sloped;

/* The two switches, which are 1 up to `from` and 0 from `to` on. If those are equal it is a step.
 */
static inline md_sloped md_rebo_Sc(double x, double from, double to) {
    if (x >= to || x <= from)
        return (md_sloped){x < to, 0};
    double phase = M_PI * (x - from) / (to - from);
    return (md_sloped){(1 + cos(phase)) / 2, -M_PI_2 * sin(phase) / (to - from)};
}

static inline md_sloped md_rebo_Sp(double x, double from, double to) {
    if (x >= to || x <= from)
        return (md_sloped){x < to, 0};
    double t = (x - from) / (to - from);
    return (md_sloped){1 - t * t * (3 - 2 * t), -6 * t * (1 - t) / (to - from)};
}

/* The line from one atom to a periodic image of another. Its weights are 0 unless it is a bond. */
typedef struct {
    int from, to, element; /* the element of `to` */
    double d[3], u[3], r;  /* the vector, its direction and its length */
    md_sloped w, w_prime;
} md_rebo_link;

typedef struct {
    const md_rebo *rebo;
    const md_system *system;
    const md_reference_sums *sums;
    md_rebo_link *bonds; /* atom i has those from first[i] up to first[i + 1] */
    size_t *first, capacity;
} md_rebo_graph;

/* Destroy the graph after a failure too. */
md_status md_rebo_graph_create(md_rebo_graph *graph, const md_bonded *bonded,
                               const md_system *system, const md_list *list,
                               const md_reference_sums *sums, md_error *error);
void md_rebo_graph_destroy(md_rebo_graph *graph);

static inline int md_rebo_graph_element(const md_rebo_graph *graph, int atom) {
    return graph->rebo->element[graph->system->species[atom]];
}

#define MD_REBO_EACH_BOND(bond, graph, atom)                                                       \
    for (const md_rebo_link *(bond) = (graph)->bonds + (graph)->first[atom];                       \
         (bond) < (graph)->bonds + (graph)->first[(atom) + 1]; (bond)++)

/* Fills in all but the weights. */
md_rebo_link md_rebo_link_between(const md_rebo_graph *graph, int from, int to, const double d[3]);

/* Of the two links between a pair of atoms, this is true of one. */
static inline bool md_rebo_link_is_forward(int from, int to, const double d[3]) {
    if (from != to)
        return from < to;
    return d[0] != 0 ? d[0] > 0 : d[1] != 0 ? d[1] > 0 : d[2] > 0;
}

/* Whether a link that starts at `start` ends on the image of `atom` that lies at `position`. */
static inline bool md_rebo_link_reaches(const md_rebo_link *link, const double start[3], int atom,
                                        const double position[3]) {
    bool same = link->to == atom;
    for (int c = 0; c < 3 && same; c++)
        same = fabs(start[c] + link->d[c] - position[c]) < 1e-3; /* other images are a cell away */
    return same;
}

/* One atom of the pair that a term belongs to. */
typedef struct {
    const md_rebo_graph *graph;
    int atom, element;
    double position[3];
    md_rebo_link axis;           /* to the other atom */
    const md_rebo_link *partner; /* the same line among this atom's bonds, or NULL */
} md_rebo_end;

void md_rebo_ends_of(const md_rebo_graph *graph, const md_rebo_link *axis, md_rebo_end ends[2]);

/* The bonds of an end, other than that to its partner. */
#define MD_REBO_EACH_OTHER_BOND(bond, end)                                                         \
    MD_REBO_EACH_BOND (bond, (end)->graph, (end)->atom)                                            \
        if ((bond) != (end)->partner)

/* Calls `add_term` once for each bond. */
void md_rebo_for_each_bond(const md_rebo_graph *graph, void (*add_term)(const md_rebo_end ends[2]));

/* Gives half to each end of the link. */
void md_rebo_add_energy(const md_rebo_graph *graph, const md_rebo_link *link, double energy);

/* Each adds the forces and virials that follow from one derivative of a term: along a link's
 * length, or along its cosine with a fixed unit vector. The link starts at the position `start`. */
void md_rebo_add_by_length(const md_rebo_graph *graph, const double start[3],
                           const md_rebo_link *link, double dE_dr);
void md_rebo_add_by_direction(const md_rebo_graph *graph, const double start[3],
                              const md_rebo_link *link, const double towards[3], double dE_dcos);

/* The same for the cosine of the angle between an end's axis and one of its bonds. */
void md_rebo_add_by_angle(const md_rebo_end *end, const md_rebo_link *bond, double dE_dcos);

#endif
