/* Amber topologies, from which MDAnalysis takes both masses and elements. */
#ifndef MD_FORMATS_PRMTOP_H
#define MD_FORMATS_PRMTOP_H

#include "model/system.h"

#include <stdio.h>

/* The atoms are one residue, with no bonds and no force field. */
md_status md_prmtop_write(FILE *file, const md_system *system, md_error *error);

#endif
