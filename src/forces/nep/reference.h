/* NEP for the reference backend. */
#ifndef MD_FORCES_NEP_REFERENCE_H
#define MD_FORCES_NEP_REFERENCE_H

#include "forces/force.h"

/* As md_bonded_force's reference_system. */
md_status md_nep_reference(const md_bonded *bonded, const md_system *system, const md_list *list,
                           const md_reference_sums *sums, md_error *error);

#endif
