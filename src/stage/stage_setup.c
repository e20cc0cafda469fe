#include "stage/stage_setup.h"

#include "base/memory.h"
#include "base/units.h"
#include "integrate/fire.h"
#include "model/velocities.h"
#include "stage/hydrogen.h"

bool md_stage_is_nve(const md_setup *setup, const md_stage *stage) {
    return stage->ensemble == MD_ENSEMBLE_NVE && stage->group_count == 0 && !md_stage_load(stage) &&
           !md_stage_indents(stage) && !md_stage_measures_heat(stage) && !md_stage_adapts(stage) &&
           !setup->has_frozen_atoms;
}

/* In fs for each angstrom of a switching region's width. docs/validation.md has the drift on which
 * this rests. */
static const double CROSSING_PER_WIDTH = 0.85;

static md_adaptive adaptive_of(const md_setup *setup, const md_stage *stage) {
    double width = md_potential_narrowest_switching(&setup->potential);
    return (md_adaptive){.full_timestep = stage->timestep,
                         .ceiling = md_longest_timestep_for(md_system_least_mass(&setup->system)),
                         .crossing = fmin(CROSSING_PER_WIDTH * width, 2 * stage->timestep)};
}

md_status md_stage_setup_create(md_stage_setup *stage_setup, const md_setup *setup,
                                const md_stage *stage, int removed_rotations, md_error *error) {
    const md_system *system = &setup->system;
    *stage_setup = (md_stage_setup){.first_size = md_cell_periodic_size(&system->cell),
                                    .removed_rotations = removed_rotations};
    stage_setup->integrator =
        md_stage_minimizes(stage)
            ? md_fire_integrator(system->count, md_system_least_mass(system), stage->tolerance)
            : (md_integrator){.timestep = stage->timestep, .atoms = system->count};
    stage_setup->integrator.steps = stage->steps;
    if (md_stage_adapts(stage))
        stage_setup->integrator.adaptive = adaptive_of(setup, stage);
    stage_setup->integrator.seed = (uint64_t)setup->settings.seed;
    stage_setup->integrator.mass = md_system_total_mass(system) / MD_ACCELERATION_UNIT;
    MD_TRY(md_periodicity_find(&stage_setup->periodicity, system,
                               md_potential_widest_gap(&setup->potential), setup->left_out, error));
    MD_TRY(MD_ALLOCATE(stage_setup->integration_groups, system->count, error));
    MD_TRY(md_stage_setup_groups(stage_setup, setup, stage, error));
    return md_stage_setup_cell(stage_setup, setup, stage, error);
}

void md_stage_setup_destroy(md_stage_setup *stage_setup) {
    free(stage_setup->integration_groups);
    free(stage_setup->integrator.samples.slot);
    free(stage_setup->integrator.samples.value);
    stage_setup->integration_groups = NULL;
    stage_setup->integrator.samples = (md_samples){0};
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

static bool warm_bath_at_rest(const md_stage_setup *stage_setup, int b, md_setup *setup) {
    const md_bath *bath = &stage_setup->integrator.bath[b];
    md_system *system = &setup->system;
    bool at_rest = bath->thermostat != MD_LANGEVIN, whole = true;
    for (int i = 0; i < system->count && at_rest; i++) {
        double v[3];
        md_gather(system->velocity, i, v);
        at_rest = stage_setup->integration_groups[i] != b || md_dot(v, v) == 0;
        whole &= stage_setup->integration_groups[i] == b;
    }
    double temperature = bath->temperature[0] > 0 ? bath->temperature[0] : bath->temperature[1];
    if (!at_rest || temperature == 0)
        return false;
    if (whole)
        md_velocities_draw(system, temperature, stage_setup->integrator.seed);
    for (int i = 0; i < system->count && !whole; i++)
        if (stage_setup->integration_groups[i] == b)
            md_velocities_draw_atom(system, i, temperature, stage_setup->integrator.seed);
    return true;
}

bool md_stage_setup_set_velocities(const md_stage_setup *stage_setup, const md_stage *stage,
                                   md_setup *setup) {
    md_system *system = &setup->system;
    bool drawn = false;
    for (int b = 0; b < stage_setup->integrator.bath_count; b++)
        drawn |= warm_bath_at_rest(stage_setup, b, setup);
    for (int i = 0; i < system->count; i++)
        if (stage_setup->integration_groups[i] == MD_GROUP_CONSTRAINED)
            md_scatter(system->velocity, i, (double[]){0, 0, 0});
    for (int r = 0; r < stage->group_count; r++) {
        const md_stage_group *setting = &stage->groups[r];
        uint32_t bit = 1U << md_settings_find_group(&setup->settings, setting->name);
        if (!isnan(setting->move[0]))
            set_group_velocity(system, bit, setting->move, false);
        if (!isnan(setting->velocity[0]))
            set_group_velocity(system, bit, setting->velocity, true);
    }
    return drawn;
}
