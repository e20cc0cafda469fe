#include "stage/hydrogen.h"

#include "model/elements.h"
#include "stage/stage_setup.h"

/* In fs, for a hydrogen of standard mass. The period of its bond grows as the root of the mass.
 * docs/validation.md has the drift on which this limit rests. */
static const double LONGEST_TIMESTEP = 0.5;

/* In THz. The C-H bond vibrates at about 90, and H2 at 130. */
static const double HIGHEST_FREQUENCY = 150;

static bool has_bonded_hydrogen(const md_setup *setup) {
    int hydrogen = md_elements_find(&setup->system.elements, MD_HYDROGEN);
    return hydrogen >= 0 && md_bonded_sees(&setup->potential.bonded, hydrogen);
}

/* `integration_groups` may be NULL, and every atom then counts. */
static double lightest_hydrogen(const md_system *system, const uint8_t *integration_groups) {
    double mass = INFINITY;
    for (int i = 0; i < system->count; i++)
        if (md_system_is(system, i, MD_HYDROGEN) &&
            !(integration_groups && integration_groups[i] == MD_GROUP_CONSTRAINED))
            mass = fmin(mass, system->mass[i]);
    return mass;
}

/* Rounded to the 0.01 fs that the warning shows. */
double md_longest_timestep_for(double mass) {
    return fmax(round(100 * LONGEST_TIMESTEP * sqrt(mass / md_element_mass(MD_HYDROGEN))), 1) / 100;
}

static md_status find_lightest_moving(const md_setup *setup, const md_stage *stage, double *mass,
                                      md_error *error) {
    md_stage_setup stage_setup;
    md_status status =
        md_stage_setup_create(&stage_setup, setup, stage, setup->removed_rotations, error);
    if (status == MD_OK)
        *mass = lightest_hydrogen(&setup->system, stage_setup.integration_groups);
    md_stage_setup_destroy(&stage_setup);
    return status;
}

md_status md_stages_warn_of_timestep(const md_setup *setup, const md_options *options,
                                     md_error *error) {
    if (!has_bonded_hydrogen(setup))
        return MD_OK;
    double lightest = lightest_hydrogen(&setup->system, NULL);
    for (int s = 0; s < setup->settings.stage_count; s++) {
        const md_stage *stage = &setup->settings.stages[s];
        double mass = lightest;
        if (stage->steps == 0 || md_stage_minimizes(stage) || md_stage_adapts(stage) ||
            stage->timestep <= md_longest_timestep_for(mass))
            continue;
        MD_TRY(find_lightest_moving(setup, stage, &mass, error));
        if (stage->timestep <= md_longest_timestep_for(mass))
            continue;
        md_warn(options,
                "stage \"%s\": the timestep of %g fs is too long for hydrogen of %.4g amu, whose "
                "bonds vibrate fast. Take at most %g fs, and half of that to conserve energy well",
                stage->name, stage->timestep, mass, md_longest_timestep_for(mass));
        break;
    }
    return MD_OK;
}

/* Tersoff runs keep the default that their checkpoints hold. */
void md_stages_widen_spectra(md_setup *setup) {
    if (!has_bonded_hydrogen(setup) || setup->settings.potential.bonded == MD_BONDED_tersoff)
        return;
    for (int s = 0; s < setup->settings.stage_count; s++) {
        md_spectrum_settings *spectrum = &setup->settings.stages[s].measure.spectrum;
        md_config_group section = md_config_group_enter(&(md_config_group){setup->config, ""},
                                                        "stages.[%d].measure.spectrum", s);
        if (spectrum->points != MD_UNSET && !md_config_group_has(&section, "max_frequency"))
            spectrum->max_frequency = HIGHEST_FREQUENCY;
    }
}
