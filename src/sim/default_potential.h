/* The default potential is right for a pristine sheet, but not where bonds are missing or break. A
 * run that uses it for those gets one warning. */
#ifndef MD_SIM_DEFAULT_POTENTIAL_H
#define MD_SIM_DEFAULT_POTENTIAL_H

#include "structure/setup.h"

/* Before the run. Warns of vacancies, and of a stage that is to run until fracture. */
md_status md_default_potential_check(md_setup *setup, const md_options *options, md_error *error);

/* After a stage. Warns if it has ended in fracture. */
void md_default_potential_check_results(md_setup *setup, const md_stage *stage,
                                        const md_results *results, const md_options *options);

#endif
