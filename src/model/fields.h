/* The names under which checkpoints store the structs of this folder. */
#ifndef MD_MODEL_FIELDS_H
#define MD_MODEL_FIELDS_H

#include "base/stored_field.h"

extern const md_stored_field md_cell_fields[], md_system_fields[], md_periodicity_fields[],
    md_totals_fields[], md_thermo_fields[];

#endif
