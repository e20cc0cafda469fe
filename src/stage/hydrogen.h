/* What the fast vibration of bonded hydrogen asks of the stages. */
#ifndef MD_STAGE_HYDROGEN_H
#define MD_STAGE_HYDROGEN_H

#include "structure/setup.h"

/* In fs, for a bonded atom of this mass in amu. */
double md_longest_timestep_for(double mass);

/* Warns of the first stage whose timestep is too long for the hydrogen that it moves. */
md_status md_stages_warn_of_timestep(const md_setup *setup, const md_options *options,
                                     md_error *error);

/* Makes each spectrum that has the default max_frequency reach that vibration. */
void md_stages_widen_spectra(md_setup *setup);

#endif
