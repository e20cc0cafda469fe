/* Detects vacancies in a honeycomb, whether a modifier made them or a file has them. */
#ifndef MD_STRUCTURE_VACANCIES_H
#define MD_STRUCTURE_VACANCIES_H

#include "forces/force.h"

/* The edge of a ribbon, a flake or a wide hole is no vacancy. */
md_status md_vacancies_find(const md_system *system, const md_bonded *bonded, bool *found,
                            md_error *error);

#endif
