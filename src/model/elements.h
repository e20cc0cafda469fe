/* The periodic table, by atomic number. */
#ifndef MD_MODEL_ELEMENTS_H
#define MD_MODEL_ELEMENTS_H

#include <stdbool.h>
#include <stdint.h>

enum { MD_HYDROGEN = 1, MD_BORON = 5, MD_CARBON = 6, MD_NITROGEN = 7, MD_SILICON = 14 };

/* The atomic number of a symbol in any case, or 0. */
int md_element_find(const char *symbol);

/* The only element whose standard mass is within 0.05 amu of this, or 0. */
int md_element_with_mass(double mass);

bool md_element_exists(int64_t number);
const char *md_element_symbol(int number);
double md_element_mass(int number);

#endif
