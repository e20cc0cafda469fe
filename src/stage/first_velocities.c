#include "stage/first_velocities.h"

#include "base/memory.h"
#include "model/velocities.h"
#include "stage/stage_setup.h"

/* Walls give the atoms linear and angular momentum, so with walls the motion that the draw removes
 * still counts among the degrees of freedom. */
static void draw_all(md_setup *setup) {
    md_system *system = &setup->system;
    double dof = md_velocities_draw(system, setup->settings.initial_temperature,
                                    (uint64_t)setup->settings.seed);
    if (md_potential_conserves_momentum(&setup->potential)) {
        setup->removed_rotations = (int)(md_setup_dof(setup) - dof);
        return;
    }
    for (int c = 0; c < 3 && dof > 0; c++)
        for (int i = 0; i < system->count; i++)
            system->velocity[c][i] *= sqrt(md_setup_dof(setup) / dof);
}

static md_status draw_mobile(md_setup *setup, const uint8_t *integration_groups, md_error *error) {
    bool *mobile = NULL;
    MD_TRY(MD_ALLOCATE(mobile, setup->atoms, error));
    for (int i = 0; i < setup->atoms; i++)
        mobile[i] = integration_groups[i] != MD_GROUP_CONSTRAINED;
    md_velocities_draw_mobile(&setup->system, mobile, setup->settings.initial_temperature,
                              (uint64_t)setup->settings.seed);
    free(mobile);
    return MD_OK;
}

/* The first stage that takes steps in time, or else the last stage. */
static const md_stage *first_dynamic_stage(const md_settings *settings) {
    const md_stage *stage = settings->stages, *last = stage + settings->stage_count - 1;
    while (stage < last && (stage->steps == 0 || md_stage_minimizes(stage)))
        stage++;
    return stage;
}

/* md_stage_check later refuses a stage that cannot be set up, and names its place in the config. */
md_status md_stages_draw_velocities(md_setup *setup, md_error *error) {
    if (isnan(setup->settings.initial_temperature))
        return MD_OK;
    const md_stage *stage = first_dynamic_stage(&setup->settings);
    md_stage_setup stage_setup = {0};
    md_status status = MD_OK;
    if (stage->group_count > 0 || md_stage_indents(stage) || setup->has_frozen_atoms)
        status = md_stage_setup_create(&stage_setup, setup, stage, 0, error);
    if (status == MD_OK && stage_setup.integrator.constrains_atoms)
        status = draw_mobile(setup, stage_setup.integration_groups, error);
    else
        draw_all(setup);
    md_stage_setup_destroy(&stage_setup);
    return status == MD_BAD_INPUT ? MD_OK : status;
}
