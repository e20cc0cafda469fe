#include "stage/stage_setup.h"

#include "base/units.h"

/* A piston's mass is set for this stiffness, in eV an atom, which is graphene's. */
static const double STIFFNESS = 60;

/* Its ringing dies in about a period. More friction would brake the ripples, which pull on it. */
static const double QUALITY = 3;

/* For FIRE, in its first timesteps: the cell is then somewhat slower than the fastest bonds. */
static const double MINIMIZER_PERIOD = 60;

/* `what` names the key that wants to change this component. */
static md_status check_component(const md_plan *plan, const md_cell *cell, int component,
                                 const char *what, md_error *error) {
    const int axes[2] = {MD_VOIGT_ROW(component), MD_VOIGT_COLUMN(component)};
    const md_span *span = &plan->span;
    for (int k = 0; k < 2; k++) {
        int a = axes[k];
        if (!span->inside[a])
            return MD_REFUSE(error, "%s needs the cell to change along %c, which is an open axis%s",
                             what, "xyz"[a],
                             span -> count < md_cell_periodic_count(cell) ? ", or crosses a vacuum"
                                                                          : "");
        if (span->axis[a][a] < 1 - 1e-9)
            return MD_REFUSE(error,
                             "%s is along %c, but the periodic vectors are tilted to that axis",
                             what, "xyz"[a]);
    }
    return MD_OK;
}

static md_status free_modes(md_plan *plan, const md_setup *setup, const md_stage *stage,
                            md_error *error) {
    const md_cell *cell = &setup->system.cell;
    md_cell_rule *rule = &plan->protocol.cell;
    bool named = false;
    for (int k = 0; k < 6; k++)
        named |= !isnan(stage->stress[k]);
    for (int k = 0; k < 6; k++) {
        bool usual = md_span_holds(&plan->span, k) && k != md_stage_loaded_component(stage) &&
                     (k < 3 || md_stage_minimizes(stage));
        if (named ? isnan(stage->stress[k]) : !usual)
            continue;
        if (named)
            MD_TRY(check_component(plan, cell, k, "stress control", error));
        if (named && stage->stress[k] != 0)
            rule->pull[rule->count] =
                stage->stress[k] * md_setup_volume(setup, cell) / MD_GPA_PER_EV_PER_CUBIC_ANGSTROM;
        if (isnan(rule->pull[rule->count]))
            return MD_REFUSE(error, "a stress target other than 0 needs structure.volume");
        rule->mode[rule->count++] = md_span_mode(&plan->span, k);
    }
    if (rule->count == 0)
        return MD_REFUSE(error, "stress control needs a periodic axis, and every axis is open%s",
                         md_stage_load(stage) ? " or strained" : ", or crosses a vacuum");
    double period = md_stage_minimizes(stage) ? MINIMIZER_PERIOD * plan->protocol.timestep
                                              : stage->barostat_time;
    double frequency = 2 * M_PI / period;
    rule->friction = frequency / QUALITY;
    rule->inertia = STIFFNESS * setup->system.count / (frequency * frequency);
    return MD_OK;
}

md_status md_plan_cell(md_plan *plan, const md_setup *setup, const md_stage *stage,
                       md_error *error) {
    const md_load_settings *load = md_stage_load(stage);
    if (load) {
        int component = md_stage_loaded_component(stage);
        const char *what = component < 3 ? "tension" : "shear";
        MD_TRY(check_component(plan, &setup->system.cell, component, what, error));
        if (isnan(setup->volume_per_measure))
            return MD_REFUSE(error, "%s needs structure.volume, with fewer than two periodic axes",
                             what);
        plan->protocol.cell.load = md_span_mode(&plan->span, component);
        plan->protocol.cell.load_rate = md_stage_minimizes(stage) ? 0 : load->rate;
    }
    return md_stage_frees_cell(stage) ? free_modes(plan, setup, stage, error) : MD_OK;
}
