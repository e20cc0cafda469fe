/* The list criterion says which pairs a neighbour list holds, and when it must be rebuilt.
 *
 * The usual Verlet list holds every pair within cutoff + skin, and is complete until some atom has
 * moved skin / 2. A sheet ripples far out of its plane while no atom changes its neighbours, so
 * that list would be rebuilt much more often than it needs to be.
 *
 * Here the part of a vector along `normal` is multiplied by `normal_scale` <= 1 before its length
 * is taken. That length is a norm, and is never more than the true one. The list holds every pair
 * within cutoff + skin in this norm. By the triangle inequality, no other pair can come within the
 * cutoff until some atom has moved skin / 2 in this norm, net of any shift common to all atoms.
 *
 * With a small normal scale, ripples hardly count. A scale of 1 gives the usual Verlet list. */
#ifndef MD_NEIGHBORS_CRITERION_H
#define MD_NEIGHBORS_CRITERION_H

#include "base/vector.h"
#include "neighbors/extent.h"

/* In angstrom. With this skin, graphene's list ends midway between the third neighbours and the
 * fourth. */
#define MD_SKIN 1.3

typedef struct {
    double cutoff, skin;
    double normal[3];
    double normal_scale;
} md_list_criterion;

/* Returns the square of v's length in the criterion's norm. */
MD_INLINE double md_list_criterion_norm2(const md_list_criterion *criterion, const double v[3]) {
    double along = md_dot(v, criterion->normal);
    return md_dot(v, v) - (1 - criterion->normal_scale * criterion->normal_scale) * along * along;
}

/* Whether an atom with this displacement from its build position has moved over half the skin. */
MD_INLINE bool md_list_criterion_exceeded(const md_list_criterion *criterion,
                                          const double moved[3]) {
    return 4 * md_list_criterion_norm2(criterion, moved) > criterion->skin * criterion->skin;
}

/* Returns the usual criterion, whose normal scale is 1. */
md_list_criterion md_list_criterion_isotropic(double cutoff, double skin);

/* Call this before each build. It takes the atoms' thinnest axis as the normal, and lowers the
 * normal scale if they may form a sheet. After md_list_criterion_relax has raised the scale, a
 * lower one is tried only now and then, by the count of `builds` so far. */
void md_list_criterion_fit(md_list_criterion *criterion, const md_extent *extent, int64_t builds);

/* Call this after a build that listed `listed` pairs, of which `near` are within cutoff + skin in
 * true distance. If the normal scale brought in too many others, as in a tube, stack or fold, this
 * raises the scale and returns true, and the list must be built again. */
bool md_list_criterion_relax(md_list_criterion *criterion, int64_t listed, int64_t near);

/* An escaped atom has no bond, and has moved away from the other atoms. */
enum { MD_MAX_ESCAPED = 64 };

typedef struct {
    int count;
    double coordinate[MD_MAX_ESCAPED][3]; /* along the extent's axes */
    double low[3], high[3];               /* the range of all other atoms' coordinates */
} md_escaped_atoms;

/* Returns the true distance that escaped atom k can move without coming within the cutoff of any
 * atom. That holds while every other atom meets the criterion, or keeps within its own limit from
 * this function. Only open axes count. The limit may be negative. */
double md_list_criterion_displacement_limit(const md_list_criterion *criterion,
                                            const md_extent *extent,
                                            const md_escaped_atoms *escaped, int k);

#endif
