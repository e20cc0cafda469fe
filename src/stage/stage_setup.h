/* From a stage and the atoms that it starts with, to what the backend is told. */
#ifndef MD_STAGE_STAGE_SETUP_H
#define MD_STAGE_STAGE_SETUP_H

#include "integrate/integrator.h"
#include "model/periodicity.h"
#include "structure/setup.h"

typedef struct {
    md_protocol protocol;
    uint8_t *roles;
    md_span span;
    double first_measure; /* md_cell_measure, for which the stress targets are given */
    double freedoms;      /* of the atoms that are not held */
    int spins;            /* the rotations that stay at zero */
} md_plan;

/* Whether a stage needs no plan, and no look at the atoms: it is velocity Verlet alone. */
bool md_stage_is_plain(const md_setup *setup, const md_stage *stage);

/* For setup->system as it stands, with `spins` of its rotations at zero. Refuses a stage that
 * cannot be run on it. Destroy the plan after a failure too. */
md_status md_plan_create(md_plan *plan, const md_setup *setup, const md_stage *stage, int spins,
                         md_error *error);
void md_plan_destroy(md_plan *plan);

/* Gives the groups their velocities. Atoms at rest in a bath that only scales are given Maxwell
 * velocities, and then this returns true. */
bool md_plan_set_velocities(const md_plan *plan, const md_stage *stage, md_setup *setup);

/* The parts of md_plan_create. plan_roles.c: groups, baths and the indenter. */
md_status md_plan_roles(md_plan *plan, const md_setup *setup, const md_stage *stage,
                        md_error *error);

/* plan_cell.c: stress targets and loading. */
md_status md_plan_cell(md_plan *plan, const md_setup *setup, const md_stage *stage,
                       md_error *error);

#endif
