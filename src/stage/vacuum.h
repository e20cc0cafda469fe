/* Warns where a periodic axis crosses a vacuum, and a stage's results depend on that. */
#ifndef MD_STAGE_VACUUM_H
#define MD_STAGE_VACUUM_H

#include "structure/setup.h"

void md_stages_warn_of_vacuum(const md_setup *setup, const md_options *options);

#endif
