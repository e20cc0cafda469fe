/* The parameters of REBO2, AIREBO and AIREBO-M, in eV and angstrom. Their names are those of
 * LAMMPS's parameter files. docs/methods.md has the equations. */
#ifndef MD_FORCES_REBO_PARAMETERS_H
#define MD_FORCES_REBO_PARAMETERS_H

#include "base/limits.h"

typedef enum { MD_REBO2, MD_AIREBO, MD_AIREBO_M } md_rebo_variant;

/* The sum of two elements is the index of their pair: CC, CH or HH. */
enum { MD_REBO_CARBON, MD_REBO_HYDROGEN, MD_REBO_IGNORED, MD_REBO_PAIRS = 3 };

/* The long-range term fades out between these multiples of sigma. */
#define MD_AIREBO_FADE_START 2.16
#define MD_AIREBO_CUTOFF 3.0

typedef struct {
    double rcmin, rcmax, rcmaxp; /* rcmin may equal the others, and the switch is then a step */
    double Q, alpha, A, B[3], beta[3], rho;

    /* REBO2 does not use these. epsT goes by the two outer atoms of a dihedral. */
    double rLJmin, rLJmax, bmin, bmax, epsilon, sigma, epsT;
    double epsM, alphaM, reqM; /* only for AIREBO-M */
} md_rebo_pair;

/* An angular function g(c), as quintics in the cosine c. */
enum { MD_REBO_MOST_PIECES = 4, MD_REBO_QUINTIC = 6 };

typedef struct {
    int pieces;
    double boundary[MD_REBO_MOST_PIECES + 1]; /* a boundary belongs to the piece above it */
    double a[MD_REBO_MOST_PIECES][MD_REBO_QUINTIC];
} md_rebo_angular;

/* The splines have a knot at each whole coordination from 0 to 4, and each N_conj from 0 to 9. */
enum { MD_REBO_COORDINATIONS = 5, MD_REBO_CONJUGATIONS = 10 };

typedef struct {
    double value, slope[3]; /* along N_ij, N_ji and N_conj */
} md_rebo_knot;

typedef md_rebo_knot md_rebo_knots[MD_REBO_COORDINATIONS][MD_REBO_COORDINATIONS]
                                  [MD_REBO_CONJUGATIONS];

typedef struct {
    md_rebo_variant variant;
    int element[MD_MAX_ELEMENTS]; /* by species: MD_REBO_CARBON, _HYDROGEN or _IGNORED */
    md_rebo_pair pair[MD_REBO_PAIRS];
    double Nmin, Nmax, NCmin, NCmax;
    md_rebo_angular gC1, gC2, gH;
    double P[2][MD_REBO_COORDINATIONS][MD_REBO_COORDINATIONS]; /* [element of j][N_C][N_H] */
    md_rebo_knots pi[MD_REBO_PAIRS], T;
} md_rebo;

#endif
