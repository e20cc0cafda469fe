/* The knots of the splines P, pi and T: those of Brenner et al. (2002) and Stuart et al. (2000),
 * with the digits that LAMMPS uses. A knot that is not listed is zero. */
#include "forces/rebo/builtin.h"

#include <string.h>

typedef double p_knots[MD_REBO_COORDINATIONS][MD_REBO_COORDINATIONS]; /* [N_C][N_H] */

static const p_knots P_CC_REBO2 = {[0][2] = 0.007860700254745,
                                   [0][3] = 0.016125364564267,
                                   [1][1] = 0.003026697473481,
                                   [1][2] = 0.006326248241119,
                                   [2][1] = 0.003179530830731};
static const p_knots P_CC_AIREBO = {
    [0][2] = -0.0005,       [0][3] = 0.0161253646, [1][1] = -0.01096,
    [1][2] = 0.00632624824, [2][0] = -0.027603,    [2][1] = 0.00317953083};
static const p_knots P_CH = {[0][1] = 0.209336732825038,   [0][2] = -0.064449615432525,
                             [0][3] = -0.303927546346162,  [1][0] = 0.01,
                             [1][1] = -0.125123400628709,  [1][2] = -0.298905245783,
                             [2][0] = -0.1220421462782555, [2][1] = -0.3005291724067579,
                             [3][0] = -0.307584705066};

/* The knots at (N_ij, N_ji) from one N_conj to another, which share a number. The tables are
 * symmetric, so a run also stands for its mirror image at (N_ji, N_ij). */
typedef struct {
    int N_ij, N_ji, first, last;
    double number;
} run;

static const run PI_CC[] = {{0, 0, 3, 9, 0.0049586079},
                            {0, 1, 1, 1, 0.021693495},
                            {0, 1, 2, 9, 0.0049586079},
                            {0, 2, 1, 1, 0.02469883185},
                            {0, 2, 2, 2, -0.0059713345},
                            {0, 2, 3, 9, 0.0049586079},
                            {0, 3, 1, 2, -0.0598994675},
                            {0, 3, 3, 9, 0.0049586079},
                            {0, 4, 1, 2, -0.0598994675},
                            {0, 4, 3, 9, 0.0049586079},
                            {1, 1, 1, 1, 0.0525},
                            {1, 1, 2, 2, -0.00208875},
                            {1, 1, 3, 9, -0.0080428},
                            {1, 2, 1, 1, 0.0048247849},
                            {1, 2, 2, 2, 0.015},
                            {1, 2, 3, 3, -0.01},
                            {1, 2, 4, 4, -0.0116889387},
                            {1, 2, 5, 5, -0.0133778774},
                            {1, 2, 6, 9, -0.015066816},
                            {1, 3, 2, 9, -0.062418376},
                            {1, 4, 2, 9, -0.062418376},
                            {2, 2, 1, 1, 0.047224785},
                            {2, 2, 2, 2, 0.011},
                            {2, 2, 3, 3, 0.019852935},
                            {2, 2, 4, 4, 0.0165441125},
                            {2, 2, 5, 5, 0.01323529},
                            {2, 2, 6, 6, 0.00992646749999},
                            {2, 2, 7, 7, 0.006617644999},
                            {2, 2, 8, 8, 0.0033088225},
                            {2, 3, 1, 9, -0.0223546915},
                            {2, 4, 1, 9, -0.0223546915},
                            {0}};
static const run PI_CC_ALONG_N_IJ[] = {{1, 3, 2, 2, 0.0187723882},
                                       {2, 1, 1, 1, -0.02625},
                                       {2, 1, 5, 9, -0.027188},
                                       {2, 3, 2, 9, 0.031209},
                                       {0}};
static const run PI_CC_ALONG_N_CONJ[] = {
    {1, 1, 2, 2, -0.0302715}, {1, 2, 4, 5, -0.010022}, {2, 2, 4, 8, -0.003309}, {0}};
static const run PI_CH[] = {{0, 2, 5, 9, -0.004523893758064},
                            {1, 1, 1, 2, -0.05},
                            {1, 1, 3, 3, -0.3},
                            {1, 1, 4, 9, -0.05},
                            {1, 2, 2, 3, -0.25},
                            {1, 3, 1, 1, -0.1},
                            {1, 3, 2, 3, -0.125},
                            {1, 3, 4, 9, -0.1},
                            {1, 4, 1, 1, -0.1},
                            {1, 4, 2, 3, -0.125},
                            {1, 4, 4, 9, -0.1},
                            {0}};
static const run PI_HH[] = {{1, 1, 1, 1, 0.124915958}, {0}};
static const run T_CC[] = {{2, 2, 1, 1, -0.03514}, {2, 2, 2, 9, -0.004048}, {0}};

static void set_values(md_rebo_knots knots, const run *runs) {
    for (const run *r = runs; r->last; r++)
        for (int n = r->first; n <= r->last; n++)
            knots[r->N_ij][r->N_ji][n].value = knots[r->N_ji][r->N_ij][n].value = r->number;
}

static void set_slopes(md_rebo_knots knots, const run *runs, int axis, int mirrored_axis) {
    for (const run *r = runs; r->last; r++)
        for (int n = r->first; n <= r->last; n++) {
            knots[r->N_ij][r->N_ji][n].slope[axis] = r->number;
            knots[r->N_ji][r->N_ij][n].slope[mirrored_axis] = r->number;
        }
}

void md_rebo_set_knots(md_rebo *rebo) {
    memcpy(rebo->P[MD_REBO_CARBON], rebo->variant == MD_REBO2 ? P_CC_REBO2 : P_CC_AIREBO,
           sizeof(p_knots));
    memcpy(rebo->P[MD_REBO_HYDROGEN], P_CH, sizeof(p_knots));
    set_values(rebo->pi[0], PI_CC);
    set_slopes(rebo->pi[0], PI_CC_ALONG_N_IJ, 0, 1);
    set_slopes(rebo->pi[0], PI_CC_ALONG_N_CONJ, 2, 2);
    set_values(rebo->pi[1], PI_CH);
    set_values(rebo->pi[2], PI_HH);
    set_values(rebo->T, T_CC);
}
