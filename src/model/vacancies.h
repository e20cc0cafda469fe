#ifndef MD_MODEL_VACANCIES_H
#define MD_MODEL_VACANCIES_H

#include "model/system.h"

/* Removes this fraction of the atoms, rounded to a whole number and chosen evenly at random.
 * The rest keep their order. */
void md_vacancies_make(md_system *system, double fraction, uint64_t seed);

#endif
