#include "stage/stage_setup.h"

#include "base/memory.h"
#include "base/units.h"
#include "integrate/fire.h"
#include "model/velocities.h"

bool md_stage_is_plain(const md_setup *setup, const md_stage *stage) {
    return stage->ensemble == MD_ENSEMBLE_NVE && stage->rule_count == 0 && !md_stage_load(stage) &&
           !md_stage_indents(stage) && !md_stage_measures_heat(stage) && !setup->has_masked_atoms;
}

md_status md_plan_create(md_plan *plan, const md_setup *setup, const md_stage *stage, int spins,
                         md_error *error) {
    const md_system *system = &setup->system;
    *plan = (md_plan){.first_measure = md_cell_measure(&system->cell), .spins = spins};
    plan->protocol =
        md_stage_minimizes(stage)
            ? md_fire_protocol(system->count, md_system_least_mass(system), stage->tolerance)
            : (md_protocol){.timestep = stage->timestep, .atoms = system->count};
    plan->protocol.steps = stage->steps;
    plan->protocol.seed = (uint64_t)setup->settings.seed;
    plan->protocol.mass = md_system_total_mass(system) / MD_ACCELERATION_UNIT;
    MD_TRY(md_span_find(&plan->span, system, setup->potential.cutoff, error));
    MD_TRY(MD_ALLOCATE(plan->roles, system->count, error));
    MD_TRY(md_plan_roles(plan, setup, stage, error));
    return md_plan_cell(plan, setup, stage, error);
}

void md_plan_destroy(md_plan *plan) {
    free(plan->roles);
    free(plan->protocol.tap.slot);
    free(plan->protocol.tap.value);
    plan->roles = NULL;
    plan->protocol.tap = (md_tap){0};
}

/* Sets the velocity of a group's centre of mass, and keeps the motion about it if asked. */
static void set_group_velocity(md_system *system, uint32_t bit, const double velocity[3],
                               bool keep_heat) {
    for (int c = 0; c < 3; c++) {
        double mass = 0, momentum = 0, *v = system->velocity[c];
        for (int i = 0; i < system->count; i++) {
            mass += system->groups[i] & bit ? system->mass[i] : 0;
            momentum += system->groups[i] & bit ? system->mass[i] * v[i] : 0;
        }
        for (int i = 0; i < system->count; i++)
            if (system->groups[i] & bit)
                v[i] = velocity[c] + (keep_heat ? v[i] - momentum / mass : 0);
    }
}

static bool warm_bath_at_rest(const md_plan *plan, int b, md_setup *setup) {
    const md_bath *bath = &plan->protocol.bath[b];
    md_system *system = &setup->system;
    bool at_rest = bath->thermostat != MD_LANGEVIN, whole = true;
    for (int i = 0; i < system->count && at_rest; i++) {
        double v[3];
        md_gather(system->velocity, i, v);
        at_rest = plan->roles[i] != b || md_dot(v, v) == 0;
        whole &= plan->roles[i] == b;
    }
    double temperature = bath->temperature[0] > 0 ? bath->temperature[0] : bath->temperature[1];
    if (!at_rest || temperature == 0)
        return false;
    if (whole)
        md_velocities_draw(system, temperature, plan->protocol.seed);
    for (int i = 0; i < system->count && !whole; i++)
        if (plan->roles[i] == b)
            md_velocities_draw_atom(system, i, temperature, plan->protocol.seed);
    return true;
}

bool md_plan_set_velocities(const md_plan *plan, const md_stage *stage, md_setup *setup) {
    md_system *system = &setup->system;
    bool drawn = false;
    for (int b = 0; b < plan->protocol.bath_count; b++)
        drawn |= warm_bath_at_rest(plan, b, setup);
    for (int i = 0; i < system->count; i++)
        if (plan->roles[i] == MD_ROLE_HELD)
            md_scatter(system->velocity, i, (double[]){0, 0, 0});
    for (int r = 0; r < stage->rule_count; r++) {
        const md_group_rule *rule = &stage->rules[r];
        uint32_t bit = 1U << md_settings_find_group(&setup->settings, rule->name);
        if (!isnan(rule->move[0]))
            set_group_velocity(system, bit, rule->move, false);
        if (!isnan(rule->velocity[0]))
            set_group_velocity(system, bit, rule->velocity, true);
    }
    return drawn;
}
