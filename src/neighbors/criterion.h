/* Which pairs a list holds, and how long it stays complete.
 *
 * Distances are measured after shrinking their part along `normal` by `normal_scale` <= 1. That is
 * a norm, and it is never longer than the true distance. A list holds every pair within cutoff +
 * skin in that norm. By the triangle inequality, no other pair can come within the cutoff until
 * some atom has moved skin / 2 in that norm, net of any shift common to all atoms.
 *
 * With a small squash, the ripples of a sheet hardly count. With squash = 1 this is the usual rule.
 */
#ifndef MD_NEIGHBORS_CRITERION_H
#define MD_NEIGHBORS_CRITERION_H

#include "base/vector.h"
#include "neighbors/extent.h"

/* Graphene's list then ends midway between its third neighbours and its fourth. */
#define MD_SKIN 1.3

typedef struct {
    double cutoff, skin;
    double normal[3];
    double normal_scale;
} md_list_criterion;

MD_INLINE double md_list_criterion_norm2(const md_list_criterion *criterion, const double v[3]) {
    double along = md_dot(v, criterion->normal);
    return md_dot(v, v) - (1 - criterion->normal_scale * criterion->normal_scale) * along * along;
}

/* Whether an atom that has moved so since the build has gone too far. */
MD_INLINE bool md_list_criterion_exceeded(const md_list_criterion *criterion,
                                          const double moved[3]) {
    return 4 * md_list_criterion_norm2(criterion, moved) > criterion->skin * criterion->skin;
}

/* The usual rule, with no direction singled out. */
md_list_criterion md_list_criterion_isotropic(double cutoff, double skin);

/* Before each build: squashes along the thinnest axis if the shape may be a sheet. A squash that
 * md_list_criterion_relax gave up is tried again only now and then, by the count of `builds` so
 * far. */
void md_list_criterion_fit(md_list_criterion *criterion, const md_extent *extent, int64_t builds);

/* After a build that listed `listed` pairs, `near` of them truly within cutoff + skin: if squashing
 * brought in too many, as in a tube, stack or fold, squashes less and asks for another build. */
bool md_list_criterion_relax(md_list_criterion *criterion, int64_t listed, int64_t near);

/* Atoms with no bond that have left the rest behind. */
enum { MD_MAX_ESCAPED = 64 };

typedef struct {
    int count;
    double coordinate[MD_MAX_ESCAPED][3]; /* along the shape's axes */
    double low[3], high[3];               /* the range of all other atoms' coordinates */
} md_escaped_atoms;

/* How far, in true distance, stray k can move and meet nothing, while every other atom keeps to
 * the rule or to a leash from this function. Only open axes count. May be negative. */
double md_list_criterion_displacement_limit(const md_list_criterion *criterion,
                                            const md_extent *extent,
                                            const md_escaped_atoms *escaped_atoms, int k);

#endif
