/* Finds a cell that is too short for its atoms, by the distances across its periodic boundaries. */
#ifndef MD_STRUCTURE_CONTACTS_H
#define MD_STRUCTURE_CONTACTS_H

#include "structure/setup.h"

/* For input atoms whose bonded force is loaded. Warns of atoms that bond to their own image, or are
 * too close across a boundary, and sets setup->likely_fault. Refuses a file whose cell puts an atom
 * closer to its own image than any bond, unless the config itself makes that axis periodic. */
md_status md_contacts_check(md_setup *setup, const md_options *options, md_error *error);

#endif
