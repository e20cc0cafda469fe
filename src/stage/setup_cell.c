/* The part of a stage setup that concerns the cell: the barostat's free modes and stress targets,
 * and the mode that tension or shear strains. */
#include "stage/stage_setup.h"

#include "base/units.h"

/* The barostat's mass is set for this stiffness, in eV per atom, which is graphene's. */
static const double STIFFNESS = 60;

/* With this quality factor, the cell's oscillation dies out in about a period. More friction would
 * damp the ripples, which pull on the cell. */
static const double QUALITY = 3;

/* The cell's period under FIRE, in its first timesteps. That is somewhat slower than the fastest
 * bonds. */
static const double MINIMIZER_PERIOD = 60;

/* `what` names the key that wants to change this component. */
static md_status check_component(const md_stage_setup *stage_setup, const md_cell *cell,
                                 int component, const char *what, md_error *error) {
    const int axes[2] = {MD_VOIGT_ROW(component), MD_VOIGT_COLUMN(component)};
    const md_periodicity *periodicity = &stage_setup->periodicity;
    for (int k = 0; k < 2; k++) {
        int a = axes[k];
        if (!periodicity->inside[a])
            return MD_REFUSE(
                error, "%s needs the cell to change along %c, which is an open axis%s", what,
                "xyz"[a],
                periodicity -> count < md_cell_periodic_count(cell) ? ", or crosses a vacuum" : "");
        if (periodicity->axis[a][a] < 1 - 1e-9)
            return MD_REFUSE(error,
                             "%s is along %c, but the periodic vectors are tilted to that axis",
                             what, "xyz"[a]);
    }
    return MD_OK;
}

static md_status free_modes(md_stage_setup *stage_setup, const md_setup *setup,
                            const md_stage *stage, md_error *error) {
    const md_cell *cell = &setup->system.cell;
    md_barostat_settings *barostat = &stage_setup->integrator.cell;
    bool named = false;
    for (int k = 0; k < 6; k++)
        named |= !isnan(stage->stress[k]);
    for (int k = 0; k < 6; k++) {
        bool usual = md_periodicity_allows(&stage_setup->periodicity, k) &&
                     k != md_stage_loaded_component(stage) && (k < 3 || md_stage_minimizes(stage));
        if (named ? isnan(stage->stress[k]) : !usual)
            continue;
        if (named)
            MD_TRY(check_component(stage_setup, cell, k, "stress control", error));
        if (named && stage->stress[k] != 0)
            barostat->stress_volume[barostat->count] =
                stage->stress[k] * md_setup_volume(setup, cell) / MD_GPA_PER_EV_PER_CUBIC_ANGSTROM;
        if (isnan(barostat->stress_volume[barostat->count]))
            return MD_REFUSE(error, "a stress target other than 0 needs structure.volume");
        barostat->mode[barostat->count++] = md_periodicity_mode(&stage_setup->periodicity, k);
    }
    if (barostat->count == 0)
        return MD_REFUSE(error, "stress control needs a periodic axis, and every axis is open%s",
                         md_stage_load(stage) ? " or strained" : ", or crosses a vacuum");
    double period = md_stage_minimizes(stage) ? MINIMIZER_PERIOD * stage_setup->integrator.timestep
                                              : stage->barostat_time;
    double frequency = 2 * M_PI / period;
    barostat->friction = frequency / QUALITY;
    barostat->inertia = STIFFNESS * setup->system.count / (frequency * frequency);
    return MD_OK;
}

md_status md_stage_setup_cell(md_stage_setup *stage_setup, const md_setup *setup,
                              const md_stage *stage, md_error *error) {
    const md_load_settings *load = md_stage_load(stage);
    if (load) {
        int component = md_stage_loaded_component(stage);
        const char *what = component < 3 ? "tension" : "shear";
        MD_TRY(check_component(stage_setup, &setup->system.cell, component, what, error));
        if (isnan(setup->volume_per_size))
            return MD_REFUSE(error, "%s needs structure.volume, with fewer than two periodic axes",
                             what);
        stage_setup->integrator.cell.load =
            md_periodicity_mode(&stage_setup->periodicity, component);
        stage_setup->integrator.cell.load_rate = md_stage_minimizes(stage) ? 0 : load->rate;
    }
    return md_stage_frees_cell(stage) ? free_modes(stage_setup, setup, stage, error) : MD_OK;
}
