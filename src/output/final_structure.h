/* output.structure: the last step as extended XYZ or LAMMPS data, for other programs. */
#ifndef MD_OUTPUT_FINAL_STRUCTURE_H
#define MD_OUTPUT_FINAL_STRUCTURE_H

#include "backend/backend.h"
#include "config/config.h"
#include "structure/setup.h"

/* Refuses, before the run, what could not be written after it. */
md_status md_final_structure_check(const md_setup *setup, const md_config *config, md_error *error);

/* The set of MD_FIELD_BIT that the backend must be able to fetch, for a set of columns. */
unsigned md_final_structure_fields(unsigned columns);

/* Moves the setup's system to the backend's present step, and writes it with these columns. */
md_status md_final_structure_write(md_setup *setup, md_backend *backend, const char *path,
                                   unsigned columns, bool overwrite, md_error *error);

#endif
