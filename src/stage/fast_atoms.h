/* Warns when a fixed timestep lets an atom jump a collision. */
#ifndef MD_STAGE_FAST_ATOMS_H
#define MD_STAGE_FAST_ATOMS_H

#include "backend/backend.h"

/* It starts as zeros. */
typedef struct {
    double safe_timestep; /* the longest that has passed, since the velocities were last set */
    bool warned;
} md_fast_atom_watch;

/* Call this as a stage begins, and after its velocities have been set. If `is_current` is false,
 * the system does not have the backend's velocities, and may be overwritten with them. */
md_status md_fast_atoms_check(md_fast_atom_watch *watch, const md_stage *stage, md_backend *backend,
                              md_system *system, bool is_current, const md_options *options,
                              md_error *error);

#endif
