/* How seldom the interlayer force may act. docs/dynamics.md has the measurements. */
#ifndef MD_STAGE_IMPULSES_H
#define MD_STAGE_IMPULSES_H

#include "structure/setup.h"

/* Warns of the first stage whose impulses are so far apart that they heat the bonds. */
void md_stages_warn_of_impulses(const md_setup *setup, const md_options *options);

#endif
