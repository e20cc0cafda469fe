/* Reads GPUMD's model files, which docs/potentials.md describes. */
#ifndef MD_FORCES_NEP_FILE_H
#define MD_FORCES_NEP_FILE_H

#include "base/error.h"
#include "forces/nep/model.h"

enum { MD_NEP_MAX_TYPES = 118 };

typedef struct {
    int version; /* 3, 4 or 5 */
    md_nep_sizes size;
    int element[MD_NEP_MAX_TYPES]; /* the atomic number of each type */
    double cutoff[MD_NEP_MAX_TYPES][MD_NEP_SETS];

    /* If positive, a pair's cutoff is at most this factor times the sum of its elements' radii. */
    double cutoff_factor[MD_NEP_SETS], zbl_factor;

    int has_zbl, zbl_by_pair; /* with the second, each pair of types has ten numbers */
    double zbl_inner, zbl_outer;
    double zbl_inner_share; /* of a pair's outer radius, if there is a zbl_factor */
} md_nep_header;

/* Where each part begins among the numbers that follow the header. */
typedef struct {
    size_t network_length; /* of each type's network; they come first */
    size_t bias, coefficients[MD_NEP_SETS], scale, zbl, end;
} md_nep_layout;

enum { MD_NEP_ZBL_NUMBERS = 10 };

md_nep_layout md_nep_layout_of(const md_nep_header *header);

/* The caller frees *numbers, after a failure too. `path` is for messages. */
md_status md_nep_parse(const char *text, const char *path, md_nep_header *header, double **numbers,
                       md_error *error);

#endif
