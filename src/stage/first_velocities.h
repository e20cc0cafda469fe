/* The velocities that velocities.temperature asks for. */
#ifndef MD_STAGE_FIRST_VELOCITIES_H
#define MD_STAGE_FIRST_VELOCITIES_H

#include "structure/setup.h"

/* Draws them, if the config has that key, for the atoms that are mobile as the dynamics begin. */
md_status md_stages_draw_velocities(md_setup *setup, md_error *error);

#endif
