/* Reads LAMMPS's CH.rebo, CH.airebo and CH.airebo-m. */
#ifndef MD_FORCES_REBO_FILE_H
#define MD_FORCES_REBO_FILE_H

#include "base/error.h"
#include "forces/rebo/parameters.h"

#include <stdbool.h>

/* Sets the variant and the constants from the text of the file at `path`, which the config gave as
 * potential.`key`. The spline tables that end the file have no effect, so they are cut off `text`.
 * *stock_tables says whether they were those that LAMMPS ships. */
md_status md_rebo_parse(md_rebo *rebo, char *text, const char *path, const char *key,
                        bool *stock_tables, md_error *error);

#endif
