/* From a stage and the atoms that it starts with, to what the backend is told. */
#ifndef MD_STAGE_STAGE_SETUP_H
#define MD_STAGE_STAGE_SETUP_H

#include "integrate/integrator.h"
#include "model/periodicity.h"
#include "structure/setup.h"

typedef struct {
    md_integrator integrator;
    uint8_t *integration_groups;
    md_periodicity periodicity;
    double first_size;     /* md_cell_periodic_size, for which the stress targets are given */
    double dof;            /* of the atoms that are not held */
    int removed_rotations; /* the rotations that stay at zero */
} md_stage_setup;

/* Whether a stage needs no plan, and no look at the atoms: it is velocity Verlet alone. */
bool md_stage_is_nve(const md_setup *setup, const md_stage *stage);

/* For setup->system as it stands, with `removed_rotations` of its rotations at zero. Refuses a
 * stage that cannot be run on it. Destroy the plan after a failure too. */
md_status md_stage_setup_create(md_stage_setup *stage_setup, const md_setup *setup,
                                const md_stage *stage, int removed_rotations, md_error *error);
void md_stage_setup_destroy(md_stage_setup *stage_setup);

/* Gives the groups their velocities. Atoms at rest in a bath that only scales are given Maxwell
 * velocities, and then this returns true. */
bool md_stage_setup_set_velocities(const md_stage_setup *stage_setup, const md_stage *stage,
                                   md_setup *setup);

/* The parts of md_stage_setup_create. plan_roles.c: groups, baths and the indenter. */
md_status md_stage_setup_groups(md_stage_setup *stage_setup, const md_setup *setup,
                                const md_stage *stage, md_error *error);

/* plan_cell.c: stress targets and loading. */
md_status md_stage_setup_cell(md_stage_setup *stage_setup, const md_setup *setup,
                              const md_stage *stage, md_error *error);

#endif
